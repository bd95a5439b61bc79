#pragma once

#include <map>
#include <optional>
#include <string>
#include <variant>

#include "tests/support/message.h"
#include "tests/support/process.h"

namespace support {

// Such as {"x-message-ttl", 1000} or {"x-overflow", "reject-publish"}.
using QueueArguments = std::map<std::string, std::variant<int, std::string>>;

// A real one-node RabbitMQ, ready when the constructor returns. All that it declares is durable, in the vhost "/".
class RabbitMq {
 public:
  // Lines of rabbitmq.conf, as KEY=VALUE.
  explicit RabbitMq(const Strings& settings = {});
  // A broker that another process runs.
  explicit RabbitMq(uint16_t port) : port_(port) {}

  uint16_t port() const { return port_; }
  std::string label() const { return "127.0.0.1:" + std::to_string(port_); }
  std::string url() const { return "amqp://guest:guest@" + label(); }

  void declare_exchange(const std::string& exchange, const std::string& type = "topic") const;
  void declare_queue(const std::string& queue, const QueueArguments& arguments = {}) const;
  void bind(const std::string& queue, const std::string& exchange, const std::string& pattern) const;
  void purge(const std::string& queue) const;
  void delete_queue(const std::string& queue) const;
  void delete_exchange(const std::string& exchange) const;
  void publish(const std::string& queue, const std::string& body) const;
  // Sends again what `take` has returned, as fast as the broker confirms it, with up to 4,096 unconfirmed.
  void publish_confirmed(const Messages& messages) const;
  bool has_queue(const std::string& queue) const;
  // How many messages wait for a consumer.
  size_t depth(const std::string& queue) const;

  // Takes all that waits out of the queue. `topic` is the routing key, and `key` the header of that name. Beside the
  // other string headers are "@exchange" and the properties: "@message_id", "@type", "@timestamp", "@content_type" and
  // "@delivery_mode".
  Messages take(const std::string& queue) const;
  // Waits until the queue has at least `count` messages, and takes all.
  Messages take(const std::string& queue, size_t count) const;

  // The rest is only for a broker of one's own. This runs rabbitmqctl, and returns its output.
  std::string control(const Strings& arguments) const;
  void set_memory_alarm(bool on) const { control({"set_vm_memory_high_watermark", on ? "0" : "0.4"}); }
  void kill() { process_.value().kill(); }
  // A clean shutdown.
  void stop() { process_.value().stop(); }
  // Starts it again on the same ports and data.
  void start();

 private:
  TempDir dir_;
  uint16_t port_;
  Strings command_;
  std::optional<Process> process_;
};

}  // namespace support
