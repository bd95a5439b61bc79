#pragma once

#include <vector>

#include "connector/pipeline/startup.h"
#include "connector/state/committer.h"
#include "connector/writeback/resender.h"

namespace connector {

// Streams from a database to a committer's sink. After any outage it drops everything and starts again from what is
// committed, so there is one way to recover. It borrows all that it is given.
class Pipeline {
 public:
  Pipeline(const Config& config, Job job, Connect connect, Committer& committer, base::Scheduler& scheduler,
           Status& status, base::Shutdown shutdown);

  // Returns true at the job's end, and false on a stop. Throws a fault once all that came before it is published.
  bool run();
  bool has_streamed() const { return startup_.has_streamed(); }

 private:
  void attempt_through_news();
  // Whether the next attempt will look for a rename that explains the fault which is being handled.
  bool suspects_rename(const base::Fault& fault);
  void attempt();
  void store_fault(const base::Fault& fault);
  void stream(Start& start, const std::stop_source& reading);
  void show_replay(const Progress& progress, const Vitals& vitals);

  const Config& config_;
  const Job job_;
  const Connect connect_;
  Committer& committer_;
  base::Scheduler& scheduler_;
  Status& status_;
  const base::Shutdown shutdown_;

  // These outlast an attempt.
  Startup startup_;
  std::vector<ResendTurn> turns_;
  uint64_t replay_length_ = 0;
};

}  // namespace connector
