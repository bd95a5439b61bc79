#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <string>

#include "base/scheduler.h"
#include "connector/monitor/history.h"
#include "connector/monitor/status_report.h"

namespace connector {

// What the pipeline is doing, for the log, the progress bar and HTTP. It borrows `clock`. Any thread may use it.
class Status {
 public:
  // The parts of a pipeline that can be held up independently.
  enum class Part { stream, snapshot, marks, resend };
  using Holds = base::BlockedCalls::Holds;

  explicit Status(const base::Clock& clock = base::system_scheduler()) : clock_(clock), blocked_calls_(clock) {}

  // Call `waiting` or `interrupted` at each try of a part that is held up. They log a new reason at once, and the same
  // one now and then.

  // A server is there, but holds the part up.
  void waiting(Part part, const std::string& reason) { note_wait(part, reason, false); }
  // A server is away.
  void interrupted(Part part, const std::string& reason) { note_wait(part, reason, true); }
  // Ends a wait.
  void flowing(Part part);

  // For a call that may block: it counts as a wait if the result lives for a second.
  base::BlockedCalls::Scope blocked(std::string reason, Holds holds) {
    return {&blocked_calls_, std::move(reason), holds};
  }
  base::BlockedCalls& blocked_calls() { return blocked_calls_; }
  // Call it every second. It logs the calls that are blocked, and keeps the history.
  void tick();
  std::deque<History::Point> history() const;

  // Takes up a config. A rule keeps the counts of the former rule with the same label.
  void adopt(std::shared_ptr<const Config> config);

  // These end the waits of all parts.
  void standing_by(const std::string& reason);
  void streaming();

  template <typename Change>
  void update(const Change& change) {
    const std::scoped_lock lock(mutex_);
    change(report_);
  }
  // Cheap enough for every transaction.
  void set_queue_bytes(size_t bytes) { queue_bytes_.store(bytes, std::memory_order_relaxed); }
  StatusReport report() const;

 private:
  struct Wait {
    std::string reason;
    base::Time since;
    bool outage = false;
  };
  struct Logged {
    std::string subject;
    base::Time at;
  };

  void note_wait(Part part, const std::string& reason, bool outage);

  const base::Clock& clock_;
  base::BlockedCalls blocked_calls_;
  mutable std::mutex mutex_;
  StatusReport report_;
  History history_;
  uint64_t messages_of_former_rules_ = 0;
  std::map<Part, Wait> waits_;
  // The last run of outages, each of which came soon after the stream had begun again.
  base::Time outages_began_;
  std::optional<base::Time> outages_ended_;
  std::map<Part, Logged> logged_;
  std::atomic<size_t> queue_bytes_ = 0;
};

}  // namespace connector
