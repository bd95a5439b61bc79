#pragma once

#include <chrono>

namespace base {

using Time = std::chrono::steady_clock::time_point;
using Instant = std::chrono::sys_time<std::chrono::microseconds>;

// Any thread may call it.
class Clock {
 public:
  virtual ~Clock() = default;

  // For deadlines: it never goes back.
  virtual Time now() const = 0;
  // The time of day.
  virtual Instant wall() const = 0;
};

template <typename Duration>
double in_seconds(Duration duration) {
  return std::chrono::duration<double>(duration).count();
}

}  // namespace base
