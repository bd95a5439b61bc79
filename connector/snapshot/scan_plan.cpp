#include "connector/snapshot/scan_plan.h"

#include <algorithm>
#include <ranges>

#include "base/hash.h"
#include "binlog/scan/table_scan.h"
#include "connector/backfill/where.h"

namespace connector {

using binlog::TableName;

Epoch ScanPlan::epoch_of(const RuleConfig& rule, binlog::Position from, PartialCounts partial) const {
  Epoch epoch{std::move(from), std::move(partial), rule.trigger, rule.tables};
  for (const RuleConfig& each : config_.rules) {
    if (each.writes_back()) epoch.marked.push_back(each.tables);
  }
  return epoch;
}

uint64_t ScanPlan::cause_of(size_t scan, const std::string& occasion) const {
  const ScanRecord& record = records_[scan];
  return record.is_of_changes() ? base::hash_bytes(occasion + '\n' + record.condition + record.backfill).low : 0;
}

ScanPlan::ScanPlan(const Config& config, const Identities& identities, const Checkpoint& stored,
                   std::span<const TableName> tables, bool fold_case, NewTables new_tables)
    : config_(config), fold_case_(fold_case), partial_at_start_(stored.partial), records_(stored.scans) {
  for (const PatternScan& old : stored.pattern_scans) migrate(old, identities, stored, tables);
  // A table that leaves [[changes]] misses changes, so it is scanned again if it comes back. An event's is not: that
  // would repeat business messages.
  std::erase_if(records_, [&](const ScanRecord& record) {
    const auto uses = [&](const RuleConfig& rule) { return rule.is_changes() && rule.snapshot == record.condition; };
    return record.is_of_changes() && record.backfill.empty() && std::ranges::none_of(config.rules, uses);
  });
  rules_.resize(records_.size());
  for (size_t rule = 0; rule < config.rules.size(); ++rule) {
    if (!config.rules[rule].snapshot) continue;
    const size_t scan = record_for(identities.key(rule), *config.rules[rule].snapshot);
    rules_.resize(records_.size());
    rules_[scan].push_back(rule);
    plan_rule(rule, scan, identities, stored, tables, new_tables);
  }
  for (const Backfill& backfill : stored.backfills.list) {
    if (backfill.state == Backfill::State::running) plan_backfill(backfill, identities, tables);
  }
  tidy_records();
  for (size_t scan = 0; scan < records_.size(); ++scan) extend_epochs(scan, stored);
}

size_t ScanPlan::record_for(const std::string& key, const std::string& condition) {
  const auto is_it = [&](const ScanRecord& record) {
    return record.rule == key && record.condition == condition && record.backfill.empty();
  };
  const size_t index = std::ranges::find_if(records_, is_it) - records_.begin();
  if (index == records_.size()) records_.push_back({key, condition});
  return index;
}

// Twins shared one record, and the first of them scanned first.
void ScanPlan::migrate(const PatternScan& old, const Identities& identities, const Checkpoint& stored,
                       std::span<const TableName> tables) {
  for (const TableName& table : tables) {
    if (!old.tables.matches(table, fold_case_)) continue;
    std::vector<size_t> rules;
    for (size_t rule = 0; rule < config_.rules.size(); ++rule) {
      const RuleConfig& each = config_.rules[rule];
      if (each.identity == old.rule && each.tables.matches(table, fold_case_)) rules.push_back(rule);
    }
    for (size_t i = 0; i < std::max<size_t>(rules.size(), 1); ++i) {
      ScanRecord& record = records_[record_for(rules.empty() ? old.rule : identities.key(rules[i]), old.condition)];
      if (std::ranges::count(record.reach, old.tables) == 0) record.reach.push_back(old.tables);
      TableProgress& progress = record.tables[table];
      progress.done |= old.done || table < old.table;
      if (progress.done) progress.cursor = {};
      if (!progress.done && i == 0 && table == old.table) progress.cursor = old.cursor;
      if (progress.done || rules.empty() || record.is_of_changes() || !record.epochs.empty()) continue;
      record.epochs.push_back(epoch_of(config_.rules[rules[i]], stored.resume, {}));
      record.epochs.back().announces_moves = false;
    }
  }
}

void ScanPlan::plan_rule(size_t rule, size_t scan, const Identities& identities, const Checkpoint& stored,
                         std::span<const TableName> tables, NewTables new_tables) {
  const binlog::TableFilter& wanted = config_.rules[rule].tables;
  ScanRecord& record = records_[scan];
  const auto is_done_by_predecessor = [&](const TableName& table) {
    const std::vector<std::string> keys = identities.predecessors(rule, table);
    return std::ranges::any_of(records_, [&](const ScanRecord& other) {
      return other.backfill.empty() && other.condition == record.condition &&
             std::ranges::count(keys, other.rule) > 0 && is_done(&other - records_.data(), table);
    });
  };
  const uint64_t cause = cause_of(scan, stored.published.text());
  std::vector<TableName> turned_up;
  for (const TableName& table : tables) {
    if (!wanted.matches(table, fold_case_) || record.tables.contains(table)) continue;
    if (std::ranges::any_of(record.reach, [&](const auto& filter) { return filter.matches(table, fold_case_); })) {
      if (new_tables == NewTables::scan_unless_created) turned_up.push_back(table);
    } else {
      const bool done = is_done_by_predecessor(table);
      record.tables[table] = {done, {}, stored.tables.filled.contains(table) ? cause : 0};
    }
  }
  // One that is gone may only have been renamed, which the log will show.
  for (const auto& [table, progress] : record.tables) {
    if (!progress.done && wanted.matches(table, fold_case_)) await({rule, scan, table}, progress.cause);
  }
  for (const TableName& table : turned_up) await({rule, scan, table}, cause);
}

// Its tables are those that were there when it began.
void ScanPlan::plan_backfill(const Backfill& backfill, const Identities& identities,
                             std::span<const TableName> tables) {
  const size_t scan = std::ranges::find(records_, backfill.id, &ScanRecord::backfill) - records_.begin();
  const bool is_new = scan == records_.size();
  if (is_new)
    records_.push_back({backfill.rule, backfill.where, {{.include = {backfill.tables}}}, {}, {}, backfill.id});
  rules_.resize(records_.size());
  for (size_t rule = 0; rule < config_.rules.size(); ++rule) {
    if (identities.key(rule) == backfill.rule) rules_[scan].push_back(rule);
  }
  for (const TableName& table : tables) {
    if (is_new && rule_for(scan, table)) records_[scan].tables[table] = {.cause = cause_of(scan, "")};
  }
  for (const auto& [table, progress] : records_[scan].tables) {
    const std::optional<size_t> rule = rule_for(scan, table);
    if (rule && !progress.done) await({*rule, scan, table}, progress.cause);
  }
}

void ScanPlan::tidy_records() {
  for (size_t scan = 0; scan < records_.size(); ++scan) {
    ScanRecord& record = records_[scan];
    if (!record.backfill.empty()) continue;
    record.reach.clear();
    for (const size_t rule : rules_[scan]) record.reach.push_back(config_.rules[rule].tables);
    std::erase_if(record.tables, [&](const auto& entry) {
      const auto& [table, progress] = entry;
      return (record.is_of_changes() || progress == TableProgress()) && !rule_for(scan, table);
    });
  }
}

void ScanPlan::extend_epochs(size_t scan, const Checkpoint& stored) {
  std::vector<Epoch>& epochs = records_[scan].epochs;
  const RuleConfig* rule = event_of(scan);
  if (rule == nullptr) return epochs.clear();
  if (!epochs.empty() && epochs.back() == epoch_of(*rule, epochs.back().from, epochs.back().partial)) return;
  epochs.push_back(epoch_of(*rule, stored.published, stored.partial));
}

void ScanPlan::await(const Task& task, uint64_t cause) {
  if (awaited_.insert_or_assign({task.scan, task.table}, cause).second) tasks_.push_back(task);
}

bool ScanPlan::has_awaited(size_t scan) const {
  const auto first = awaited_.lower_bound({scan, {}});
  return first != awaited_.end() && first->first.first == scan;
}

std::vector<ScanPlan::Task> ScanPlan::certain_tasks() const {
  std::vector<Task> tasks;
  std::ranges::copy_if(tasks_, std::back_inserter(tasks), [&](const Task& task) {
    return awaits(task.scan, task.table) && records_[task.scan].tables.contains(task.table) &&
           backfill(task.scan).empty();
  });
  return tasks;
}

std::optional<ScanPlan::Task> ScanPlan::next_task() {
  const auto is_due = [&](const Task& task) {
    return awaits(task.scan, task.table) && !parked_.contains({task.scan, task.table});
  };
  while (!tasks_.empty() && !is_due(tasks_.front())) tasks_.pop_front();
  return tasks_.empty() ? std::nullopt : std::optional(tasks_.front());
}

std::vector<TableName> ScanPlan::next_tables(size_t most) const {
  std::vector<TableName> tables;
  for (const Task& task : tasks_ | std::views::take(most)) {
    if (awaits(task.scan, task.table)) tables.push_back(task.table);
  }
  return tables;
}

void ScanPlan::unpark() {
  for (const auto& [scan, table] : std::exchange(parked_, {})) tasks_.push_back({*rule_for(scan, table), scan, table});
}

bool ScanPlan::is_done(size_t scan, const TableName& table) const {
  const auto found = records_[scan].tables.find(table);
  return found != records_[scan].tables.end() && found->second.done;
}

binlog::ScanCursor ScanPlan::cursor(size_t scan, const TableName& table) const {
  const auto found = records_[scan].tables.find(table);
  return found == records_[scan].tables.end() ? binlog::ScanCursor() : found->second.cursor;
}

std::optional<size_t> ScanPlan::rule_for(size_t scan, const TableName& table) const {
  const ScanRecord& record = records_[scan];
  const auto is_asked_for = [&](const binlog::TableFilter& filter) { return filter.matches(table, fold_case_); };
  // A backfill follows its table to another name.
  if (!record.backfill.empty() && !record.tables.contains(table) && std::ranges::none_of(record.reach, is_asked_for))
    return std::nullopt;
  const auto matches = [&](size_t rule) { return config_.rules[rule].tables.matches(table, fold_case_); };
  const auto found = std::ranges::find_if(rules_[scan], matches);
  return found == rules_[scan].end() ? std::nullopt : std::optional(*found);
}

const RuleConfig* ScanPlan::event_of(size_t scan) const {
  return !records_[scan].is_of_changes() && has_awaited(scan) ? &config_.rules[rules_[scan].front()] : nullptr;
}

ScanUpdate ScanPlan::advance(const Task& task, binlog::ScanCursor cursor) {
  ScanUpdate update{task.scan, task.table, TableProgress{false, std::move(cursor), cause(task)}};
  update.apply_to(records_[task.scan]);
  return update;
}

ScanUpdate ScanPlan::settle(size_t scan, const TableName& table, std::optional<TableProgress> progress) {
  awaited_.erase({scan, table});
  parked_.erase({scan, table});
  ScanUpdate update{scan, table, std::move(progress), !has_awaited(scan)};
  update.apply_to(records_[scan]);
  return update;
}

std::string scan_condition(const ScanRecord& record, const RuleTable& table) {
  return record.backfill.empty() ? table.current_sql(record.condition, table.rule().origin)
                                 : sql_of_where(record.condition, table);
}

std::vector<base::Fault> scan_problems(const ScanPlan& plan, std::span<const binlog::TablePtr> tables) {
  std::set<TableName> scanned;
  for (const ScanPlan::Task& task : plan.certain_tasks()) scanned.insert(task.table);
  std::vector<base::Fault> problems;
  for (const binlog::TablePtr& table : tables) {
    if (table->key.empty() && scanned.contains(table->name)) problems.push_back(binlog::keyless_fault(table->name));
  }
  return problems;
}

}  // namespace connector
