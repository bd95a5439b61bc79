#pragma once

#include <optional>

#include "binlog/stream/stream.h"
#include "connector/include/source_rows.h"
#include "connector/pipeline/stop_position.h"
#include "connector/queue/batch_queue.h"
#include "connector/snapshot/snapshot.h"

namespace connector {

// The half of the pipeline that turns the log into messages. It borrows all that it is given, for one thread.
class LogFollower {
 public:
  LogFollower(binlog::Source& source, binlog::Stream& stream, RuleSet& rules, SourceRows& source_rows,
              binlog::LastCommitByThread& writers, BatchQueue& handoff, const Checkpoint& start);

  // Returns at the limit, once the scans are done and `resending` is false. Throws Fault, or Outage, as
  // on a stop.
  void run(const std::optional<StopPosition>& limit, Snapshot& backfill, const std::atomic<bool>& resending);

 private:
  void hand_off_quiet();
  void process(const binlog::Transaction& transaction);
  void render(const binlog::Transaction& transaction);
  RowCounts rows_done(const binlog::Transaction& transaction) const;
  void hand_off_part(const binlog::Commit& commit, const RowCounts& done);
  void move_output(const binlog::Commit& commit, PendingBatch& parcel);

  binlog::Source& source_;
  binlog::Stream& stream_;
  RuleSet& rules_;
  SourceRows& source_rows_;
  binlog::LastCommitByThread& writers_;
  BatchQueue& handoff_;
  const uint32_t source_id_;
  const std::map<std::string, RowCounts> partial_at_start_;
  Output output_;
};

}  // namespace connector
