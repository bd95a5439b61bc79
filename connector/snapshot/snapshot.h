#pragma once

#include <future>
#include <optional>

#include "base/spill_map.h"
#include "binlog/gate/server_gate.h"
#include "binlog/stream/stream.h"
#include "connector/monitor/status.h"
#include "connector/queue/batch_queue.h"
#include "connector/snapshot/scan_plan.h"

namespace connector {

// Sends the rows that existed before a rule did, between the stream's transactions. For each chunk it waits until the
// stream's position is readable, reads the chunk, lets the stream reach the log's end as it was then, and sends the
// rows that the stream has not told of meanwhile. It borrows all that it is given, and uses the reader's thread,
// but for reading one chunk while the one before is sent.
class Snapshot {
 public:
  Snapshot(const Config& config, ScanPlan plan, binlog::Source& source, binlog::Stream& stream, RuleSet& rules,
           BatchQueue& handoff, Status& status);
  ~Snapshot() { rules_.watch_events({}); }

  bool done() const { return plan_.tasks().empty(); }

  // Does a step if it can. False if the stream must move first.
  bool advance();
  // Hears of each transaction.
  void observe(const binlog::Transaction& transaction);

 private:
  enum class Phase { start, settling, overtaking };

  const ScanPlan::Task& task() const { return plan_.tasks().front(); }
  bool is_event(const ScanPlan::Task& task) const { return !config_.rules[task.rule].is_changes(); }
  // A restart must then read the log again from where the scans began, to learn which events are already sent.
  bool needs_earlier_log() const { return event_tasks_ > 0; }
  void claim_position();
  bool read_chunk();
  void read_ahead();
  bool open_scan();
  void send_chunk();
  void finish_task();
  void hand_off();
  base::Hash identity(size_t rule, const binlog::Row& row);

  const Config& config_;
  ScanPlan plan_;
  binlog::Source& source_;
  binlog::Stream& stream_;
  RuleSet& rules_;
  BatchQueue& handoff_;
  Status& status_;
  const binlog::LastCommitByThread no_writers_;
  binlog::ServerGate gate_;
  std::optional<binlog::Session> session_;

  Phase phase_ = Phase::start;
  std::chrono::steady_clock::time_point next_try_;
  std::optional<binlog::TableScan> scan_;
  std::optional<binlog::Chunk> chunk_;
  std::future<binlog::Chunk> next_chunk_;  // while it is valid, `scan_` and `session_` are not this thread's
  binlog::FilePosition log_end_;           // after the chunk was read
  uint64_t rows_read_ = 0;
  uint64_t rows_estimated_ = 0;
  size_t event_tasks_ = 0;
  int misses_ = 0;

  base::SpillMap changed_;  // keys of the current table, since the chunk's position
  bool any_changed_ = false;
  base::SpillMap announced_;  // rows for which the stream has sent an event
  binlog::ChangeCursor cursor_;
  Output output_;
  std::string key_;
  std::string scratch_;
};

}  // namespace connector
