#pragma once

#include <functional>
#include <optional>

#include "connector/pipeline/publish_metrics.h"
#include "connector/state/committer.h"
#include "connector/writeback/marker.h"

namespace connector {

// The work of the main thread: takes batches from the queue through admission and the gate to the sink, and tells
// Progress of them. It borrows all that it is given.
class Publisher {
 public:
  // `gate` is null if it is switched off, and `marker` if nothing may be written to MySQL.
  Publisher(const Attempt& attempt, Progress& progress, Committer& committer, binlog::Gate* gate, Marker* marker,
            std::stop_token wind_down);

  // Returns after the last batch of a run that is over, and otherwise throws what ended the queue, or the faults and
  // outages of the gate and the sink. `committed` hears of each commit.
  void run(const std::function<void(const Vitals&)>& committed);

 private:
  bool gives_up_on_routes() const;
  bool take(PendingBatch& batch);
  binlog::GateTarget target_of(const PendingBatch& batch);
  void pass_gate(const PendingBatch& batch);
  void count_as_published(PendingBatch& batch, const Marks& marks);
  void publish(PendingBatch& batch, bool has_marks, bool more);
  void commit(const sinks::Batch& messages);
  void wait_for_marker();
  void finish_marks(bool is_over);
  // Throws if the stream should wait no longer.
  void keep_waiting(const std::string& reason);
  void keep_waiting_for_marks();
  base::Time now() const { return attempt_.scheduler.now(); }

  const Attempt& attempt_;
  Progress& progress_;
  Committer& committer_;
  binlog::Gate* gate_;
  Marker* marker_;
  std::stop_token wind_down_;
  PublishMetrics metrics_;
  base::Time stored_at_;
  base::Time staging_since_;
  base::Time::duration commit_time_{};  // of the last
  // A selected row is as some transaction before this position left it. Empty once the gate has passed that.
  std::optional<binlog::Position> ungated_changes_;
};

}  // namespace connector
