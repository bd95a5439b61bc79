#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <vector>

#include "base/scheduler.h"
#include "connector/backfill/request.h"
#include "sinks/mailbox.h"

namespace connector {

// Ends an attempt, so that the next attempt takes the requests up.
struct NewRequests : std::exception {
  explicit NewRequests(std::vector<Request> news) : requests(std::move(news)) {}
  std::vector<Request> requests;
};

// Looks into the sink's Mailbox for requests that a checkpoint has yet to take up. One thread at a time.
class RequestWatch {
 public:
  using OpenMailbox = std::function<std::unique_ptr<sinks::Mailbox>()>;

  // Copies what it needs of the checkpoint.
  RequestWatch(OpenMailbox open, const Checkpoint& checkpoint)
      : open_(std::move(open)), addressee_(addressee_of(checkpoint)), backfills_(checkpoint.backfills) {}

  // Throws Outage. A sink that does not let this user look has no requests.
  std::vector<Request> peek(const std::stop_token& stop) { return look(false, stop); }
  // Looks every second, and outlasts outages. It ends only by throwing NewRequests or Stopped.
  [[noreturn]] void run(base::Scheduler& scheduler, const std::stop_token& stop);

 private:
  std::vector<Request> look(bool discards_spent, const std::stop_token& stop);

  const OpenMailbox open_;
  const std::string addressee_;
  const Backfills backfills_;
  std::unique_ptr<sinks::Mailbox> mailbox_;  // null after a failure
};

}  // namespace connector
