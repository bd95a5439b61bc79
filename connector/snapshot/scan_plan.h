#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "binlog/stream/transaction.h"
#include "connector/binding/rule_table.h"
#include "connector/state/identities.h"
#include "connector/tables/turnover.h"

namespace connector {

// Which tables are still to be scanned, and for which rule. It has its own copy of the checkpoint's ScanRecords, and
// tells of each change that it makes to them. It borrows `config`. Does no I/O. One thread at a time.
class ScanPlan {
 public:
  struct Task {
    size_t rule = 0;  // an index into Config::rules
    size_t scan = 0;  // an index into `records`
    binlog::TableName table;
  };

  // A table that has turned up under a rule since the last start needs a scan unless the log shows its creation, which
  // is known only once the stream has caught up.
  enum class NewTables { scan_unless_created, leave };

  // `tables` are all that exist.
  ScanPlan(const Config& config, const Identities& identities, const Checkpoint& stored,
           std::span<const binlog::TableName> tables, bool fold_case,
           NewTables new_tables = NewTables::scan_unless_created);

  const std::vector<ScanRecord>& records() const { return records_; }
  // Those of snapshots that are certain to be scanned.
  std::vector<Task> certain_tasks() const;
  // The first that is awaited and not parked; empty once none is.
  std::optional<Task> next_task();
  // The tables of the first tasks that are awaited, which begin with that of `next_task`.
  std::vector<binlog::TableName> next_tables(size_t most) const;
  bool awaits(size_t scan, const binlog::TableName& table) const { return awaited_.contains({scan, table}); }
  bool awaits_any() const { return !awaited_.empty(); }
  // That of an awaited table, as in TableProgress.
  uint64_t cause(const Task& task) const { return awaited_.at({task.scan, task.table}); }
  bool is_done(size_t scan, const binlog::TableName& table) const;
  binlog::ScanCursor cursor(size_t scan, const binlog::TableName& table) const;
  // Empty unless the record is a backfill's.
  const std::string& backfill(size_t scan) const { return records_[scan].backfill; }
  // The rule that a record's scan of a table is for, if the config has one.
  std::optional<size_t> rule_for(size_t scan, const binlog::TableName& table) const;
  // Null unless the record is an event's, and has tables to scan.
  const RuleConfig* event_of(size_t scan) const;

  ScanUpdate advance(const Task& task, binlog::ScanCursor cursor);
  ScanUpdate finish(const Task& task) { return settle(task.scan, task.table, TableProgress{.done = true}); }
  // For a table that is gone.
  ScanUpdate abandon(const Task& task) { return settle(task.scan, task.table, std::nullopt); }
  // For a table that is hidden. It stays awaited, and is tried again after `unpark`.
  void park(const Task& task) { parked_.emplace(task.scan, task.table); }

  // The calls below add to `updates`. `at` is where the stream stands, so that an event's new scan begins there.

  // Takes the DDL of a transaction that is not yet published.
  void follow(const binlog::Transaction& transaction, std::span<const Turnover> turnovers, const binlog::Position& at,
              std::vector<ScanUpdate>& updates);
  // Takes tables that are known to exist, and records and awaits those that have no record.
  void notice(std::span<const binlog::TableName> tables, const binlog::Position& at, std::vector<ScanUpdate>& updates);
  // Tries the parked tables again.
  void unpark();

 private:
  Epoch epoch_of(const RuleConfig& rule, binlog::Position from, PartialCounts partial) const;
  // `occasion` is a transaction or a position.
  uint64_t cause_of(size_t scan, const std::string& occasion) const;
  size_t record_for(const std::string& key, const std::string& condition);
  void migrate(const PatternScan& old, const Identities& identities, const Checkpoint& stored,
               std::span<const binlog::TableName> tables);
  void plan_rule(size_t rule, size_t scan, const Identities& identities, const Checkpoint& stored,
                 std::span<const binlog::TableName> tables, NewTables new_tables);
  void plan_backfill(const Backfill& backfill, const Identities& identities, std::span<const binlog::TableName> tables);
  void tidy_records();
  void extend_epochs(size_t scan, const Checkpoint& stored);
  void await(const Task& task, uint64_t cause);
  bool has_awaited(size_t scan) const;
  ScanUpdate settle(size_t scan, const binlog::TableName& table, std::optional<TableProgress> progress);
  // Empty for a table that has no record, and is not awaited.
  std::optional<TableProgress> progress_of(size_t scan, const binlog::TableName& table) const;
  void replace(size_t scan, const binlog::TableName& table, const std::optional<TableProgress>& progress,
               std::vector<ScanUpdate>& updates);
  void follow_for_changes(size_t scan, const binlog::Transaction& transaction, std::span<const Turnover> turnovers,
                          std::vector<ScanUpdate>& updates);
  void follow_for_event(size_t scan, std::span<const Turnover> turnovers, std::vector<ScanUpdate>& updates);
  void follow_dropped_database(size_t scan, const std::string& database, std::vector<ScanUpdate>& updates);
  void fit_epochs(size_t scan, const binlog::Position& at, std::vector<ScanUpdate>& updates);

  const Config& config_;
  bool fold_case_;
  PartialCounts partial_at_start_;  // an earlier config may have sent these rows
  std::vector<ScanRecord> records_;
  std::vector<std::vector<size_t>> rules_;  // by record
  std::deque<Task> tasks_;
  std::map<std::pair<size_t, binlog::TableName>, uint64_t> awaited_;  // each with its cause
  std::set<std::pair<size_t, binlog::TableName>> parked_;
};

// The SQL that picks a scan's rows from one table; empty for all. Throws ConfigError.
std::string scan_condition(const ScanRecord& record, const RuleTable& table);

// Each table of the plan that cannot be scanned.
std::vector<base::Fault> scan_problems(const ScanPlan& plan, std::span<const binlog::TablePtr> tables);

}  // namespace connector
