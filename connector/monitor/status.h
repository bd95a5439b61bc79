#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>

#include "connector/monitor/status_report.h"

namespace connector {

// What the pipeline is doing, for the log, the progress bar and HTTP. Any thread may use it.
class Status {
 public:
  using Part = StatusReport::Part;

  // Call these for as long as the wait lasts: they log when the reason changes, and now and then.
  // A server is there, but holds the part up.
  void waiting(Part part, const std::string& reason) { report(part, reason, false); }
  // A server is away.
  void interrupted(Part part, const std::string& reason) { report(part, reason, true); }
  void standing_by(const std::string& reason);
  // Ends a wait.
  void flowing(Part part);

  template <typename Change>
  void update(const Change& change) {
    const std::scoped_lock lock(mutex_);
    change(figures_);
  }
  // Cheap enough for every transaction.
  void set_queue_bytes(size_t bytes) { queue_bytes_.store(bytes, std::memory_order_relaxed); }
  StatusReport figures() const;

 private:
  struct Logged {
    std::string subject;
    StatusReport::Clock::time_point at;
  };

  void report(Part part, const std::string& reason, bool outage);

  mutable std::mutex mutex_;
  StatusReport figures_;
  std::atomic<size_t> queue_bytes_ = 0;
  std::map<Part, Logged> logged_;
};

}  // namespace connector
