#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "sinks/amqp/connection.h"

namespace sinks::amqp {

// Gets batches confirmed over a connection that outlives it, on that connection's thread.
class Sender {
 public:
  explicit Sender(Connection& connection) : connection_(connection) {}

  // Each message that the broker would refuse. The other calls take only messages that have passed.
  std::vector<Refusal> admit(const Batch& batch);
  // Returns once queues have taken every message. It waits for a missing exchange or binding, and for a full queue.
  // It gives up on the messages of a route that has been missing for longer than `patience`, and returns those.
  std::vector<Refusal> deliver(const Batch& batch, std::optional<std::chrono::milliseconds> patience = {});
  // The same, but it gives up at the first obstacle, and says what it would have waited for.
  std::optional<std::string> try_to_deliver(const Batch& batch);

  // Bodies up to this size fit any usual max_message_size.
  static constexpr size_t kSmallBody = size_t{64} * 1024;

 private:
  class Round;

  // The earliest message of a round that was not taken.
  struct Obstacle {
    size_t index = 0;
    std::string reason;   // empty if the broker closed the channel, and any of several messages may be the cause
    bool copies = false;  // each try may leave a copy in other queues
    bool lacks_route = false;
  };

  bool is_given_up(const Message& message, std::chrono::milliseconds patience);
  std::optional<std::string> refusal_of_size(size_t size);

  Connection& connection_;
  size_t largest_body_ = 0;  // that the broker has taken
  // Routing keys by exchange, of messages that were taken.
  std::map<std::string, std::set<std::string, std::less<>>, std::less<>> routes_;
  // By exchange and routing key, since when no message has been taken.
  std::map<std::string, std::chrono::steady_clock::time_point> missing_routes_;
  // By exchange, for those that have had a message with a delay.
  std::map<std::string, bool, std::less<>> may_delay_;
  // How many messages may be unconfirmed. It falls to one at an obstacle, and grows with every confirm.
  size_t window_ = kMaxWindow;
  static constexpr size_t kMaxWindow = 4096;
};

}  // namespace sinks::amqp
