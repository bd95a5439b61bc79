#pragma once

#include <chrono>
#include <functional>
#include <stop_token>
#include <thread>

#include "base/scheduler.h"

namespace base {

// A stop request that comes after `limit`, or with `sooner`. For commands that a person waits for, which report an
// outage in place of outlasting it.
class Deadline {
 public:
  explicit Deadline(const std::stop_token& sooner, std::chrono::seconds limit = std::chrono::seconds(10))
      : on_sooner_(sooner, [this] { source_.request_stop(); }), timer_([this, limit](const std::stop_token& unwanted) {
          if (system_scheduler().pause(unwanted, limit)) source_.request_stop();
        }) {}

  std::stop_token token() const { return source_.get_token(); }

 private:
  std::stop_source source_;
  std::stop_callback<std::function<void()>> on_sooner_;
  std::jthread timer_;
};

// What a command advises when it reports an outage.
inline constexpr const char* kOutageFix = "check the address, and that the server is up and can be reached from here";

}  // namespace base
