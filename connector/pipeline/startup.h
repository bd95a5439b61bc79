#pragma once

#include <exception>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "connector/backfill/intake.h"
#include "connector/monitor/status.h"
#include "connector/pipeline/database.h"
#include "connector/pipeline/job.h"
#include "connector/queue/attempt.h"
#include "connector/snapshot/scan_plan.h"
#include "connector/state/progress.h"
#include "connector/tables/table_watch.h"

namespace connector {

// What an attempt has once it is ready to stream. Its parts borrow from each other, so it is never moved.
struct Start {
  std::unique_ptr<Database> database;
  std::unique_ptr<binlog::Gate> gate;  // null with gate = false
  std::vector<binlog::TableName> visible;
  std::optional<Progress> progress;
  std::optional<Identities> identities;
  std::optional<ScanPlan> scans;
  std::optional<SharedAliases> aliases;
  std::optional<TableWatch> tables;
  std::unique_ptr<KnownTables> known;  // null unless the config needs declarations
  std::unique_ptr<binlog::TransactionSource> stream;
};

// Gets each attempt of a job ready: it holds the checkpoint against the server's log, takes up the config, and opens
// the stream. It borrows all that it is given. One thread.
class Startup {
 public:
  Startup(const Config& config, const Job& job, base::Scheduler& scheduler, Status& status, std::stop_token abort)
      : config_(config), job_(job), scheduler_(scheduler), status_(status), abort_(std::move(abort)) {}

  // Fills in a Start that has its database. Throws Outage or Fault.
  void prepare(Start& start, const std::optional<sinks::State>& committed, const std::stop_token& stop);

  // `start` must be prepared. The result borrows `start` and `queue`.
  Attempt attempt_of(Start& start, BatchQueue& queue, std::optional<ReplayFilter> replay, std::stop_token stop) const;

  // From then on the config is known to work, and is not checked again.
  void note_streaming();
  // News of backfills, for the next `prepare`.
  void add_requests(std::span<const Request> requests);
  void add_failure(const BackfillFailed& failure);
  // For a Fault that `lacks_column`. The next `prepare` looks for renames in the log ahead, and throws the fault again
  // unless it then knows more than the attempt that failed, or the source's catalogue was behind its log.
  void suspect_rename(std::exception_ptr fault) { unexplained_ = std::move(fault); }
  bool is_explaining() const { return unexplained_ != nullptr; }
  bool has_streamed() const { return has_streamed_; }
  const std::optional<StopPosition>& stop_position() const { return stop_position_; }

 private:
  void find_place(Start& start, const std::optional<sinks::State>& committed);
  Progress first_progress(const Start& start);
  void take_up_config(Start& start, const std::stop_token& stop);
  void take_up_backfills(Start& start, const std::stop_token& stop);
  void explain(const Start& start, Aliases& aliases);
  void look_ahead(const Start& start, Aliases& aliases) const;
  void validate(const Start& start, std::span<const binlog::TablePtr> definitions, Aliases& aliases);
  void watch_tables(Start& start, std::span<const binlog::TableName> captured, const std::stop_token& stop);
  void open_stream(Start& start);
  void wait_for_catalogue(const Start& start, const binlog::Position& position);

  const Config& config_;
  const Job& job_;
  base::Scheduler& scheduler_;
  Status& status_;
  const std::stop_token abort_;

  // Where the job starts if nothing is committed. Kept, so that an outage does not move `now`.
  std::optional<binlog::Position> first_position_;
  std::vector<binlog::SchemaChange> first_schemas_;    // at `first_position_`
  std::optional<binlog::TransactionPart> first_part_;  // of the transaction after `first_position_`
  std::optional<StopPosition> stop_position_;
  base::Instant validated_at_;
  std::exception_ptr unexplained_;
  bool has_unstored_renames_ = false;  // an attempt has found some, and has ended before its first commit
  BackfillNews backfill_news_;
  Aliases last_aliases_;  // as the last attempt began
  bool is_first_start_ = false;
  bool has_streamed_ = false;
};

}  // namespace connector
