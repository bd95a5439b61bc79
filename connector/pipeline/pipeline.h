#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "connector/pipeline/database.h"
#include "connector/snapshot/scan_plan.h"
#include "connector/state/committer.h"
#include "connector/state/progress.h"
#include "connector/tables/table_watch.h"
#include "connector/writeback/resender.h"

namespace connector {

// What sets one `run`, `tail` or `replay` apart from another of the same config.
struct Job {
  // Where to start if nothing is committed yet.
  binlog::Point from;
  std::optional<binlog::Point> to;
  std::filesystem::path schema_dump;  // may be empty
  bool writes_back = false;           // whether mark_sent and resend are at work
  bool is_tail = false;
  std::optional<ReplayFilter> replay;
  // For a replay, the live stream's state: it knows the rules' ids, and the tables as they were at `from`.
  std::optional<sinks::State> live;
  bool ends_where_live_is = false;  // `to` was taken from that state
  Sizes sizes;
};

// Streams from a database to a committer's sink. After any outage it drops everything and starts again from what is
// committed, so there is one way to recover. It borrows all that it is given.
class Pipeline {
 public:
  Pipeline(const Config& config, Job job, Connect connect, Committer& committer, base::Scheduler& scheduler,
           Status& status, base::Shutdown shutdown);

  // Returns true at the job's end, and false on a stop. Throws a fault once all that came before it is published.
  bool run();

 private:
  // What an attempt has once it is ready to stream.
  struct Start {
    std::unique_ptr<Database> database;
    std::unique_ptr<binlog::Gate> gate;  // null if it is switched off
    std::vector<binlog::TableName> visible;
    std::optional<Progress> progress;
    std::optional<Identities> identities;
    std::optional<ScanPlan> scans;
    std::optional<SharedAliases> aliases;
    std::optional<TableWatch> tables;
    std::unique_ptr<binlog::TransactionSource> stream;
  };

  void attempt();
  void store_fault(const base::Fault& fault);
  void find_place(Start& start, const std::optional<sinks::State>& committed);
  void take_up_config(Start& start, const std::stop_token& stop);
  void validate(const Start& start, std::span<const binlog::TablePtr> definitions, Aliases& aliases);
  void watch_tables(Start& start, std::span<const binlog::TableName> captured, const std::stop_token& stop);
  void wait_for_catalogue(const Start& start, const binlog::Position& position);
  Progress first_progress(const Start& start);
  void open_stream(Start& start);
  void stream(Start& start, const std::stop_source& reading);
  void show_replay(const Progress& progress, const Vitals& vitals);
  // A run that ends in the past must not do what is due today.
  bool ends_in_past() const { return job_.to && !std::holds_alternative<binlog::Now>(*job_.to); }

  const Config& config_;
  const Job job_;
  const Connect connect_;
  Committer& committer_;
  base::Scheduler& scheduler_;
  Status& status_;
  const base::Shutdown shutdown_;

  // These outlast an attempt.
  std::optional<binlog::Position> first_position_;
  std::vector<binlog::SchemaChange> first_schemas_;  // there
  std::optional<StopPosition> stop_position_;
  std::vector<ResendTurn> turns_;
  base::Instant validated_at_;
  bool has_streamed_ = false;
  uint64_t replay_length_ = 0;
};

}  // namespace connector
