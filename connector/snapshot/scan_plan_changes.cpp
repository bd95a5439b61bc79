// How a ScanPlan follows tables that are made, renamed, swapped, dropped or granted.

#include <fmt/format.h>

#include <algorithm>

#include "connector/snapshot/scan_plan.h"

namespace connector {
namespace {

using binlog::TableName;

const TableProgress kDone{.done = true};

bool rename_columns(binlog::ScanCursor& cursor, std::span<const binlog::ColumnRename> renames) {
  bool changed = false;
  const auto rename = [&](binlog::KeyRange& range) {
    for (binlog::KeyColumn& column : range.order) {
      const auto found = std::ranges::find(renames, base::lower_case(column.name), &binlog::ColumnRename::from);
      if (found != renames.end()) column.name = found->to;
      changed |= found != renames.end();
    }
  };
  rename(cursor.scanned);
  std::ranges::for_each(cursor.earlier, rename);
  return changed;
}

}  // namespace

std::optional<TableProgress> ScanPlan::progress_of(size_t scan, const TableName& table) const {
  const auto found = records_[scan].tables.find(table);
  if (found != records_[scan].tables.end()) return found->second;
  return awaits(scan, table) ? std::optional(TableProgress{.cause = cause({0, scan, table})}) : std::nullopt;
}

// The epochs are left to `fit_epochs`.
void ScanPlan::replace(size_t scan, const TableName& table, const std::optional<TableProgress>& progress,
                       std::vector<ScanUpdate>& updates) {
  const auto set = [&](const std::optional<TableProgress>& to) {
    updates.emplace_back(ScanUpdate{scan, table, to}).apply_to(records_[scan]);
  };
  if (progress_of(scan, table)) set(std::nullopt);
  awaited_.erase({scan, table});
  parked_.erase({scan, table});
  if (!progress) return;
  set(progress);
  const std::optional<size_t> rule = rule_for(scan, table);
  if (rule && !progress->done) await({*rule, scan, table}, progress->cause);
  // A backfill is over once all its tables are done, so it keeps none that it cannot scan.
  if (!rule && !backfill(scan).empty()) set(std::nullopt);
}

void ScanPlan::fit_epochs(size_t scan, const binlog::Position& at, std::vector<ScanUpdate>& updates) {
  if (updates.empty() || updates.back().scan != scan) return;
  const RuleConfig* event = event_of(scan);
  ScanUpdate& last = updates.back();
  last.ends_epochs = event == nullptr;
  if (event != nullptr && records_[scan].epochs.empty()) last.first_epoch = epoch_of(*event, at, partial_at_start_);
  last.apply_to(records_[scan]);
}

void ScanPlan::follow(const binlog::Transaction& transaction, std::span<const Turnover> turnovers,
                      const binlog::Position& at, std::vector<ScanUpdate>& updates) {
  const binlog::Effect& effect = transaction.effect;
  for (size_t scan = 0; scan < records_.size(); ++scan) {
    if (!backfill(scan).empty() && !has_awaited(scan)) continue;
    if (!effect.renamed_columns.empty()) {
      const TableName& table = effect.renamed_columns.front().table;
      std::optional<TableProgress> progress = progress_of(scan, table);
      if (progress && rename_columns(progress->cursor, effect.renamed_columns)) replace(scan, table, progress, updates);
    }
    records_[scan].is_of_changes() ? follow_for_changes(scan, transaction, turnovers, updates)
                                   : follow_for_event(scan, turnovers, updates);
    for (const std::string& database : effect.dropped_databases) follow_dropped_database(scan, database, updates);
    fit_epochs(scan, at, updates);
  }
}

// Consumers know a table by its name, so one that comes to a name with its rows is scanned afresh.
void ScanPlan::follow_for_changes(size_t scan, const binlog::Transaction& transaction,
                                  std::span<const Turnover> turnovers, std::vector<ScanUpdate>& updates) {
  const binlog::Commit& commit = transaction.commit;
  const TableProgress afresh{.cause = cause_of(scan, fmt::format("{} {}", commit.name(), commit.time_us))};
  std::set<TableName> awaited_before;
  for (const Turnover& turnover : turnovers) {
    if (awaits(scan, turnover.name)) awaited_before.insert(turnover.name);
  }
  for (const Turnover& turnover : turnovers) {
    const bool is_followed =
        turnover.came_from && !backfill(scan).empty() && awaited_before.contains(*turnover.came_from);
    if (!is_followed && (!turnover.is_taken || !rule_for(scan, turnover.name))) {
      replace(scan, turnover.name, std::nullopt, updates);
    } else if (turnover.came_from) {
      replace(scan, turnover.name, afresh, updates);
    } else if (!records_[scan].tables.contains(turnover.name)) {
      replace(scan, turnover.name, kDone, updates);
    }
  }
  for (const TableName& table : transaction.effect.refilled) {
    if (rule_for(scan, table)) replace(scan, table, afresh, updates);
  }
}

// Old rows must never be announced again. So the record goes with its table, out of the rule's reach too, and it also
// stays with the name, for a copy of the table that is swapped in.
void ScanPlan::follow_for_event(size_t scan, std::span<const Turnover> turnovers, std::vector<ScanUpdate>& updates) {
  std::vector<std::optional<TableProgress>> brought;
  for (const Turnover& turnover : turnovers)
    brought.push_back(turnover.came_from ? progress_of(scan, *turnover.came_from) : std::nullopt);

  for (size_t i = 0; i < turnovers.size(); ++i) {
    const auto& [name, is_left, went_to, is_taken, came_from] = turnovers[i];
    const bool is_matched = rule_for(scan, name).has_value();
    if (brought[i]) {
      replace(scan, name, brought[i], updates);
    } else if (came_from) {
      if (is_matched && !progress_of(scan, name)) replace(scan, name, TableProgress(), updates);
    } else if (is_taken && is_matched) {
      if (!records_[scan].tables.contains(name)) replace(scan, name, kDone, updates);
    } else {
      // A table that leaves the rule in mid-scan stays awaited, so that the scan stops unless another takes its name.
      const bool stays = is_matched && (is_done(scan, name) || (went_to && !rule_for(scan, *went_to)));
      if (!stays) replace(scan, name, std::nullopt, updates);
    }
  }
}

void ScanPlan::follow_dropped_database(size_t scan, const std::string& database, std::vector<ScanUpdate>& updates) {
  std::vector<Turnover> dropped;
  const auto& tables = records_[scan].tables;
  for (auto table = tables.lower_bound({database, ""}); table != tables.end() && table->first.database == database;
       ++table)
    dropped.push_back({table->first, true});
  if (!records_[scan].is_of_changes()) return follow_for_event(scan, dropped, updates);
  for (const Turnover& turnover : dropped) replace(scan, turnover.name, std::nullopt, updates);
}

void ScanPlan::notice(std::span<const TableName> tables, const binlog::Position& at, std::vector<ScanUpdate>& updates) {
  for (size_t scan = 0; scan < records_.size(); ++scan) {
    if (!backfill(scan).empty()) continue;
    for (const TableName& table : tables) {
      if (records_[scan].tables.contains(table) || !rule_for(scan, table)) continue;
      // A table that is only awaited would be forgotten by a restart that no longer sees it, and its epochs too.
      replace(scan, table, progress_of(scan, table).value_or(TableProgress{.cause = cause_of(scan, at.text())}),
              updates);
    }
    fit_epochs(scan, at, updates);
  }
}

}  // namespace connector
