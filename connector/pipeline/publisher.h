#pragma once

#include <chrono>
#include <functional>

#include "binlog/gate/gate.h"
#include "connector/config/config.h"
#include "connector/monitor/shutdown.h"
#include "connector/monitor/status.h"
#include "connector/pipeline/handoff.h"
#include "connector/pipeline/recorder.h"
#include "connector/pipeline/store.h"
#include "connector/writeback/marker.h"

namespace connector {

// The half of the pipeline that takes parcels through the gate to the sink. Nothing else moves the checkpoint of a
// running stream. It borrows all that it is given, for one thread.
class Publisher {
 public:
  // `gate` is null if it is switched off, and `marker` if nothing may be written to MySQL.
  Publisher(const SourceConfig& config, binlog::Gate* gate, Marker* marker, Store& store, Status& status,
            Shutdown shutdown)
      : config_(config), gate_(gate), marker_(marker), store_(store), status_(status), shutdown_(std::move(shutdown)) {}

  // Returns after the last parcel; `published` hears of each commit. Throws the faults and outages of the gate and the
  // sink.
  void run(Handoff& handoff, const std::function<void(const Progress&)>& published);

 private:
  void pass_gate(Parcel& parcel);
  void publish(Parcel& parcel, bool more);
  void wait_for_marker();
  void finish_marks(const Parcel& last, bool job_is_done);
  Checkpoint checkpoint_after(const Parcel& parcel) const;
  // Throws if the stream should wait no longer.
  void keep_waiting(const std::string& reason);

  const SourceConfig& config_;
  binlog::Gate* gate_;
  Marker* marker_;
  Store& store_;
  Status& status_;
  Shutdown shutdown_;
  std::chrono::steady_clock::time_point stored_at_ = std::chrono::steady_clock::now();
  std::chrono::steady_clock::time_point staging_since_;
  Recorder recorder_{status_};
};

}  // namespace connector
