#pragma once

#include <optional>

#include "sinks/amqp/connection_thread.h"
#include "sinks/mailbox.h"

namespace sinks::amqp {

// The notes are the messages of a durable queue, which are consumed only once they are spent.
class RequestQueue final : public Mailbox {
 public:
  explicit RequestQueue(Options options);

  void post(std::string_view note, const std::stop_token& stop) override;
  std::vector<std::string> read(const std::stop_token& stop) override;
  void discard(const IsSpent& is_spent, const std::stop_token& stop) override;

 private:
  void run(const std::stop_token& stop, const std::function<void(Connection&)>& job);

  const Options options_;
  const std::string queue_;
  std::optional<ConnectionThread> thread_;
};

}  // namespace sinks::amqp
