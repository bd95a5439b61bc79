#pragma once

#include <amqp.h>

#include <chrono>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "sinks/amqp/properties.h"
#include "sinks/driver.h"

namespace sinks::amqp {

// The broker turned a request down and closed the channel. The connection is still good.
class ChannelClosed : public base::Outage {
 public:
  ChannelClosed(uint16_t code, const std::string& text) : base::Outage(text), code_(code) {}
  uint16_t code() const { return code_; }

 private:
  uint16_t code_;
};

// What the broker sends of its own accord.
struct Notice {
  enum class Kind { nothing, ack, nack, returned, delivered, routed };

  Kind kind = Kind::nothing;
  uint64_t tag = 0;
  bool multiple = false;  // it covers all tags up to `tag`
  std::string text;       // the id of a returned message, or the body of a delivered one
};

// Owns a connection of rabbitmq-c with one channel in confirm mode, which it opens again when needed. Calls block, and
// throw ChannelClosed, Outage, or Denied for a missing permission. For one thread, but for cut() and waiting_for().
class Connection {
 public:
  explicit Connection(const Options& options);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  // A durable classic queue. With `keep`, it drops all but that many of the newest messages.
  void declare_queue(const std::string& queue, std::optional<int> keep = {});
  // Makes a queue that lasts as long as this connection. False if another connection has it.
  bool claim_queue(const std::string& queue);
  // Those that no reader holds; empty if there is no such queue.
  std::optional<uint32_t> count_messages(const std::string& queue);
  bool has_queue(const std::string& queue) { return count_messages(queue).has_value(); }
  // Empty if this user may not ask: RabbitMQ 4.2.6 and 4.3.0 want the permission to configure it.
  std::optional<bool> has_exchange(const std::string& name);
  // A durable exchange that nobody can publish to.
  void declare_unused_exchange(const std::string& name);
  // False if it is missing, or known to be of one of the broker's own types.
  bool may_delay(const std::string& exchange);
  void purge(const std::string& queue);
  // The bodies of all messages, which stay in the queue unless they are `taken`. Readers take turns, so that none hides
  // a message from another.
  std::vector<std::string> browse(const std::string& queue, const std::function<bool(std::string_view)>& taken = {});

  std::optional<std::string> misfit(const Message& message);
  // False while a notice is waiting or the socket is full.
  bool ready_to_publish();
  // Returns the tag of its confirm.
  uint64_t publish(const Message& message, bool mandatory = true);
  // Asks for a `routed` notice, which follows the return of any message so far, but does not wait for the disk.
  void ask_if_routed();
  // Also sends and checks heartbeats.
  Notice receive(std::chrono::milliseconds timeout);
  // Sleeps without missing heartbeats.
  void pause(std::chrono::milliseconds time);
  void close();

  // Makes the call in progress, and every later one, throw Outage.
  void cut() const;
  // What a blocked call is to report. Empty for the broker's answer.
  void set_waiting_for(std::string reason, bool standby = false);
  Waiting waiting_for() const;

 private:
  template <typename Request>
  const void* call(amqp_method_number_t method, Request request, amqp_method_number_t answer);
  template <typename Request>
  const void* exchange(amqp_method_number_t method, Request request, amqp_method_number_t answer);
  void open_channel();
  uint32_t count_ready(const std::string& queue);
  bool consume_alone(const std::string& queue);
  amqp_method_t next_method(std::chrono::milliseconds timeout);
  Notice handle(const amqp_method_t& method);
  Notice read_content(Notice::Kind kind);
  [[noreturn]] void channel_closed(const amqp_channel_close_t& close);
  void check(int status) const;

  const std::string address_;
  const std::string permit_;  // the fix for a missing permission
  const std::unique_ptr<amqp_connection_state_t_, int (*)(amqp_connection_state_t)> state_;
  int socket_ = -1;  // a duplicate, because the library closes its own when it likes
  bool channel_open_ = false;
  uint64_t last_tag_ = 0;
  Properties properties_;
  std::vector<std::string> delivered_;

  mutable std::mutex mutex_;  // for these two
  Waiting waiting_;
  std::optional<std::string> alarm_;
};

}  // namespace sinks::amqp
