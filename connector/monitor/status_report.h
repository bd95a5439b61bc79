#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/blocked_calls.h"

namespace connector {

struct Config;

// The state of a pipeline at one moment. It has positions and keys, never other row values or credentials.
struct StatusReport {
  enum class Role { starting, standby, active };

  struct Wait {
    std::string reason;
    std::chrono::nanoseconds lasted{};
    base::BlockedCalls::Holds holds = base::BlockedCalls::Holds::stream;
    bool outage = false;
  };
  struct RuleCounts {
    uint64_t messages = 0;  // acknowledged
    uint64_t resends = 0;
    std::optional<base::Instant> last_message;
  };
  // A snapshot or a backfill.
  struct Scan {
    std::string backfill;  // its id; empty for a snapshot
    std::string rule;
    std::string state;   // requested, running, done, cancelled or failed
    std::string reason;  // of a failure
    std::string table;   // the next to scan; for a backfill that has none, its pattern
    size_t tables = 0;
    size_t tables_done = 0;
  };
  struct DeadLetter {
    base::Instant time;
    std::string text;
  };
  struct Fault {
    base::Instant time;
    std::string cause;
    std::string fix;
    bool is_past = false;
  };
  // What the checkpoint tells, whichever instance wrote it.
  struct Stored {
    std::vector<Scan> scans;
    std::vector<DeadLetter> dead_letters;  // the newest first
    std::optional<Fault> last_fault;
  };
  // Work that a progress bar shows, such as a scan; the label is empty while there is none.
  struct Task {
    std::string label;
    uint64_t done = 0;
    uint64_t total = 0;  // a guess
  };

  static constexpr std::array kLagBounds{0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0, 60.0, 600.0};
  // A shorter wait is no sign of trouble.
  static constexpr std::chrono::seconds kTolerableWait{10};

  std::shared_ptr<const Config> config;  // null unless the command is `run`
  std::string refused_reload;            // why the last reload was not taken; empty if it was
  Stored stored;
  Role role = Role::starting;
  base::Instant taken_at;
  std::vector<Wait> waits;
  Task task;
  std::string published;  // a POS
  std::string resume;     // a POS

  std::map<size_t, RuleCounts> rules;  // by index into Config::rules
  uint64_t dead_letters = 0;

  // From commit to acknowledgement, for the oldest transaction of each batch.
  std::array<uint64_t, kLagBounds.size() + 1> lag_counts{};
  double lag_sum = 0;
  double last_lag = 0;                         // 0 once the stream is idle
  std::optional<base::Instant> unsent_since;   // the commit of the oldest transaction that is held up
  std::map<std::string, double> gate_seconds;  // by host:port

  size_t queue_bytes = 0;
  size_t open_branches = 0;
  size_t pending_marks = 0;
  std::optional<base::Instant> resume_time;  // when the oldest log that a restart needs was written
  std::chrono::seconds retention{0};         // 0 if logs do not expire

  // starting, standby, streaming or waiting.
  const char* state() const;
  RuleCounts counts_of(size_t rule) const { return rules.contains(rule) ? rules.at(rule) : RuleCounts(); }
  uint64_t total_messages() const;
  void observe_lag(double seconds);
  double lag_seconds() const;
  // The least time until the server purges a log that a restart needs; empty if logs do not expire.
  std::optional<double> seconds_until_purge() const;
  // Why nothing flows although it should; empty if all is well.
  std::optional<std::string> trouble() const;
};

}  // namespace connector
