#pragma once

#include <chrono>
#include <functional>

#include "base/shutdown.h"
#include "binlog/gate/server_gate.h"
#include "connector/config/config.h"
#include "connector/monitor/status.h"
#include "connector/pipeline/publish_metrics.h"
#include "connector/queue/batch_queue.h"
#include "connector/state/committer.h"
#include "connector/writeback/marker.h"

namespace connector {

// The half of the pipeline that takes parcels through the gate to the sink. Nothing else moves the checkpoint of a
// running stream. It borrows all that it is given, for one thread.
class Publisher {
 public:
  // `gate` is null if it is switched off, and `marker` if nothing may be written to MySQL.
  Publisher(const SourceConfig& config, binlog::ServerGate* gate, Marker* marker, Committer& store, Status& status,
            base::Shutdown shutdown)
      : config_(config), gate_(gate), marker_(marker), store_(store), status_(status), shutdown_(std::move(shutdown)) {}

  // Returns after the last parcel; `published` hears of each commit. Throws the faults and outages of the gate and the
  // sink.
  void run(BatchQueue& handoff, const std::function<void(const Progress&)>& published);

 private:
  void pass_gate(PendingBatch& parcel);
  void publish(PendingBatch& parcel, bool more);
  void wait_for_marker();
  void finish_marks(const PendingBatch& last, bool job_is_done);
  Checkpoint checkpoint_after(const PendingBatch& parcel) const;
  // Throws if the stream should wait no longer.
  void keep_waiting(const std::string& reason);

  const SourceConfig& config_;
  binlog::ServerGate* gate_;
  Marker* marker_;
  Committer& store_;
  Status& status_;
  base::Shutdown shutdown_;
  std::chrono::steady_clock::time_point stored_at_ = std::chrono::steady_clock::now();
  std::chrono::steady_clock::time_point staging_since_;
  PublishMetrics recorder_{status_};
};

}  // namespace connector
