#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <variant>

struct amqp_connection_state_t_;

namespace shop {

struct Delivery {
  uint64_t tag = 0;
  std::string queue;
  std::string id;
  std::string type;
  std::string body;
};

// A connection to AMQP_URL, with one channel. For one thread. Failures throw, and leave it of no more use.
class Broker {
 public:
  using Arguments = std::map<std::string, std::variant<int64_t, std::string>>;

  Broker();

  // Exchanges are topic exchanges, and everything is durable.
  void declare_exchange(const std::string& name);
  void declare_queue(const std::string& name, const Arguments& arguments);
  void bind(const std::string& queue, const std::string& exchange, const std::string& pattern);

  // Messages stay the broker's until they are acknowledged or rejected.
  void subscribe(const std::string& queue);
  Delivery receive();
  void acknowledge(const Delivery& delivery);
  // Sends it to its queue's dead-letter exchange.
  void reject(const Delivery& delivery);

 private:
  void check_reply(const std::string& action);

  std::unique_ptr<amqp_connection_state_t_, int (*)(amqp_connection_state_t_*)> connection_;
};

}  // namespace shop
