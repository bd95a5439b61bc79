#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "connector/config/config.h"
#include "connector/pipeline/limit.h"
#include "connector/pipeline/store.h"

namespace connector {

// What sets one `run`, `tail` or `replay` apart from another of the same config.
struct Job {
  // Where to start if the store has no ledger.
  binlog::Point from;
  std::optional<binlog::Point> to;
  std::filesystem::path schema_dump;  // may be empty
};

// Streams from MySQL to a store's sink. After any outage it starts again from the ledger, so there is one way to
// recover. It borrows all that it is given.
class Pipeline {
 public:
  Pipeline(const Config& config, Job job, Store& store, Status& status, Shutdown shutdown)
      : config_(config), job_(std::move(job)), store_(store), status_(status), shutdown_(std::move(shutdown)) {}

  // Returns at the job's end or on a stop. Throws a fault once all that came before it is published.
  void run();

 private:
  void attempt();
  binlog::StreamOptions stream_options(binlog::Source& source, const RuleSet& rules);
  void wait_until_readable(const binlog::Source& source, const binlog::Position& position);

  const Config& config_;
  Job job_;
  Store& store_;
  Status& status_;
  Shutdown shutdown_;
  std::optional<Limit> limit_;
  std::map<std::string, binlog::Fault> refused_;  // by message id
  bool has_streamed_ = false;
};

}  // namespace connector
