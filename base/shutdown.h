#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <stop_token>

namespace base {

// A stop comes in two steps, so that a commit in flight can finish and need not be repeated.
struct Shutdown {
  std::stop_token wind_down;  // read no more
  std::stop_token abort;      // wait no more
};

// Returns false if the stop came first.
inline bool pause(const std::stop_token& stop, std::chrono::nanoseconds duration) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, duration, [] { return false; });
  return !stop.stop_requested();
}

}  // namespace base
