#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "connector/config/config.h"
#include "connector/pipeline/stop_position.h"
#include "connector/state/committer.h"
#include "connector/writeback/resender.h"

namespace connector {

// What sets one `run`, `tail` or `replay` apart from another of the same config.
struct Job {
  // Where to start if the store has no ledger.
  binlog::Point from;
  std::optional<binlog::Point> to;
  std::filesystem::path schema_dump;  // may be empty
  bool writes_back = false;           // whether mark_sent and resend are at work
  std::optional<ReplayFilter> replay;
  std::optional<StoredState> earlier;  // of the live stream, for the definitions that tables had at `from`
  bool ends_at_earlier = false;        // `to` is its `published`
};

// Streams from MySQL to a store's sink. After any outage it starts again from the ledger, so there is one way to
// recover. It borrows all that it is given.
class Pipeline {
 public:
  Pipeline(const Config& config, Job job, Committer& store, Status& status, base::Shutdown shutdown);

  // Returns at the job's end or on a stop. Throws a fault once all that came before it is published.
  void run();

 private:
  struct Attempt;

  void attempt();
  void inspect(Attempt& attempt);
  void start_ledger(binlog::Source& source);
  void open_stream(Attempt& attempt);
  void stream(Attempt& attempt);
  void show_progress(const Progress& progress);

  const Config& config_;
  Job job_;
  Committer& store_;
  Status& status_;
  base::Shutdown shutdown_;

  // These outlast an attempt.
  std::optional<StopPosition> limit_;
  Refusals refusals_;
  std::vector<ResendTurn> turns_;
  bool starts_now_ = false;
  bool has_streamed_ = false;
  uint64_t replay_length_ = 0;
};

}  // namespace connector
