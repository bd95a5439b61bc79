#pragma once

#include <chrono>

#include "binlog/gate/gate.h"
#include "connector/config/config.h"
#include "connector/pipeline/handoff.h"
#include "connector/pipeline/shutdown.h"
#include "connector/pipeline/status.h"
#include "connector/pipeline/store.h"

namespace connector {

// The half of the pipeline that takes parcels through the gate to the sink. Nothing else moves the checkpoint of a
// running stream. It borrows all that it is given, for one thread.
class Publisher {
 public:
  // `gate` is null if it is switched off.
  Publisher(const SourceConfig& config, binlog::Gate* gate, Store& store, Status& status, Shutdown shutdown)
      : config_(config), gate_(gate), store_(store), status_(status), shutdown_(std::move(shutdown)) {}

  // Returns after the last parcel. Throws the faults and outages of the gate and the sink.
  void run(Handoff& handoff);

 private:
  void pass_gate(binlog::Claim claim);
  Checkpoint checkpoint_after(const Progress& progress) const;

  const SourceConfig& config_;
  binlog::Gate* gate_;
  Store& store_;
  Status& status_;
  Shutdown shutdown_;
};

}  // namespace connector
