#pragma once

#include <chrono>
#include <optional>
#include <stop_token>
#include <string>

#include "sinks/sink.h"

namespace sinks {

// The waiting of one call into a sink: tells the observer about it, and ends it after a stop request.
class Wait {
 public:
  using Clock = std::chrono::steady_clock;
  // The longest that a caller may block between ticks.
  static constexpr int kSliceMs = 100;

  explicit Wait(std::stop_token stop, WaitObserver observer = {})
      : stop_(std::move(stop)), observer_(std::move(observer)) {}

  // Throws Stopped a moment after a stop request, so that work which is nearly done can finish.
  void tick(const std::string& reason);
  // Whether the following ticks are those of a standby.
  void set_standby(bool standby) { standby_ = standby; }
  // Ticks, and sleeps for a slice.
  void pause(const std::string& reason);

 private:
  std::stop_token stop_;
  WaitObserver observer_;
  bool standby_ = false;
  Clock::time_point reported_ = Clock::now();
  std::optional<Clock::time_point> stopped_;
};

}  // namespace sinks
