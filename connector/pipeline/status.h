#pragma once

#include <chrono>
#include <mutex>
#include <string>

namespace connector {

// What the pipeline is doing, for the log. Any thread may use it.
class Status {
 public:
  // Call it for as long as the wait lasts: it logs when the reason changes, and now and then.
  void waiting(const std::string& reason);
  void standing_by(const std::string& reason);
  // Ends a wait.
  void flowing();

 private:
  using Clock = std::chrono::steady_clock;

  void report(const std::string& line);

  std::mutex mutex_;
  std::string line_;
  Clock::time_point since_;
  std::string logged_subject_;
  Clock::time_point logged_;
};

}  // namespace connector
