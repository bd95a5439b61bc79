#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <thread>

#include "sinks/driver.h"
#include "sinks/kafka/handles.h"
#include "sinks/kafka/login.h"
#include "sinks/wait.h"

namespace sinks::kafka {

using Settings = std::map<std::string, std::string>;

// Throws the Fault that `code` stands for, unless it is an outage: Denied, or a plain one if waiting can never cure it.
// `action` reads on from "cannot".
void fail_if_refused(rd_kafka_resp_err_t code, std::string_view action, std::string_view detail);

// Owns one librdkafka instance, and a thread that serves its events. For one other thread.
class Client {
 public:
  // Called on the client's thread, for delivery reports and rebalances.
  using Listener = std::function<void(rd_kafka_t*, rd_kafka_event_t*)>;

  // The user's options override `settings`. It connects in the background.
  Client(rd_kafka_type_t type, const Options& options, const Settings& settings, Listener listener = {});

  rd_kafka_t* get() const { return handle_.get(); }
  uint64_t number_setting(const char* key) const;
  TopicHandle open_topic(const std::string& name) const;

  // The id of a broker that answers within half a second, if any does.
  std::optional<int32_t> live_broker() const;

  // Ticks with "Kafka at ADDRESS to `task`" and the last connection error. Throws Denied if login or TLS was refused.
  void tick(Wait& wait, std::string_view task) const;
  // Ticks, and sleeps before the next attempt.
  void pause(Wait& wait, std::string_view task) const;
  // Call it once a broker has answered.
  void forget_error();

 private:
  struct Trouble {
    rd_kafka_resp_err_t code = RD_KAFKA_RESP_ERR_NO_ERROR;
    std::string text;
    Wait::Clock::time_point time;
  };

  static void destroy(rd_kafka_t* handle);
  void serve(const std::stop_token& stop);
  void note(rd_kafka_resp_err_t code, const char* text);

  std::string address_;
  Listener listener_;
  Login login_;  // the thread's, once it runs
  mutable std::mutex mutex_;
  Trouble trouble_;
  Handle<rd_kafka_t, destroy> handle_;
  Queue events_;
  std::jthread thread_;
};

}  // namespace sinks::kafka
