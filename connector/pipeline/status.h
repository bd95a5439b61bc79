#pragma once

#include <chrono>
#include <mutex>
#include <string>

namespace connector {

// What the pipeline is doing, for the log. Any thread may use it.
class Status {
 public:
  // Something long with an end, for a progress bar; the label is empty while there is none.
  struct Task {
    std::string label;
    uint64_t done = 0;
    uint64_t total = 0;  // a guess
  };

  void set_task(Task task);
  Task task() const;

  // Call it for as long as the wait lasts: it logs when the reason changes, and now and then.
  void waiting(const std::string& reason);
  void standing_by(const std::string& reason);
  // Ends a wait.
  void flowing();

 private:
  using Clock = std::chrono::steady_clock;

  void report(const std::string& line);

  mutable std::mutex mutex_;
  Task task_;
  std::string line_;
  Clock::time_point since_;
  std::string logged_subject_;
  Clock::time_point logged_;
};

}  // namespace connector
