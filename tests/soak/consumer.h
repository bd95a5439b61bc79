#pragma once

#include <atomic>
#include <future>
#include <set>

#include "tests/soak/database.h"
#include "tests/soak/sink.h"

namespace soak {

// Follows the sink on a thread of its own, and looks each message up on both servers as it arrives.
class Consumer {
 public:
  Consumer(Sink& sink, Database& database);
  Consumer(const Consumer&) = delete;
  Consumer& operator=(const Consumer&) = delete;
  ~Consumer() { stop_.request_stop(); }

  // Throws what has ended it, if anything has.
  void require_running();
  int64_t highest_token() const { return highest_token_; }
  // How many different writes have arrived.
  size_t distinct() const { return distinct_; }

  // Stops it, and judges all that has arrived.
  Verdict finish(const std::vector<Write>& committed);
  // After `finish`: how many messages were looked up, counting each server. One that is down cannot be asked.
  size_t lookups() const { return lookups_; }

 private:
  struct Server {
    const support::MySql& mysql;
    std::optional<binlog::Session> session;
  };

  void receive(const support::Messages& messages);
  void look_up(Server& server, std::span<const Delivery> arrived);

  Sink& sink_;
  std::array<Server, 2> servers_;
  std::vector<Delivery> delivered_;
  std::set<Write> seen_;
  std::vector<std::string> early_;
  size_t lookups_ = 0;
  std::atomic<int64_t> highest_token_ = 0;
  std::atomic<size_t> distinct_ = 0;
  std::stop_source stop_;
  std::future<void> done_;
};

}  // namespace soak
