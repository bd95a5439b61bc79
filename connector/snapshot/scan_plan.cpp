#include "connector/snapshot/scan_plan.h"

#include <algorithm>
#include <set>

namespace connector {

ScanPlan::ScanPlan(const Config& config, std::vector<ScanRecord> stored, std::span<const binlog::TableName> tables,
                   bool fold_case)
    : records_(std::move(stored)) {
  // A table that leaves a [[changes]] misses changes, so it is scanned again if it comes back. An event's is not:
  // that would repeat business messages.
  for (const ScanRecord& record : records_) obsolete_.push_back(record.rule == RuleConfig::kChangesIdentity);
  const size_t stored_count = records_.size();
  std::vector<binlog::TableName> sorted(tables.begin(), tables.end());
  std::ranges::sort(sorted);

  for (size_t index = 0; index < config.rules.size(); ++index) {
    const RuleConfig& rule = config.rules[index];
    if (!rule.snapshot) continue;
    const auto same_scan = [&](const ScanRecord& r) {
      return r.rule == rule.identity && r.condition == *rule.snapshot;
    };
    const size_t record =
        std::ranges::find_if(records_, [&](const auto& r) { return same_scan(r) && r.tables == rule.tables; }) -
        records_.begin();
    if (record == records_.size()) records_.push_back({rule.identity, *rule.snapshot, rule.tables});
    obsolete_.resize(records_.size());
    obsolete_[record] = false;

    for (const binlog::TableName& table : sorted) {
      const auto has_scanned = [&](const ScanRecord& r) {
        return same_scan(r) && (r.done || table < r.table) && r.tables.matches(table, fold_case);
      };
      if (rule.tables.matches(table, fold_case) &&
          std::ranges::none_of(std::span(records_).first(stored_count), has_scanned)) {
        tasks_.push_back({index, record, table});
      }
    }
    point_at_first_task(record);
  }
}

void ScanPlan::finish_task() {
  const size_t record = tasks_.front().record;
  tasks_.pop_front();
  point_at_first_task(record);
}

void ScanPlan::point_at_first_task(size_t record) {
  ScanRecord& scan = records_[record];
  const auto first = std::ranges::find(tasks_, record, &Task::record);
  scan.done = first == tasks_.end();
  const binlog::TableName table = scan.done ? binlog::TableName() : first->table;
  if (std::exchange(scan.table, table) != table) scan.cursor = {};
}

std::vector<ScanRecord> ScanPlan::records() const {
  std::vector<ScanRecord> kept;
  for (size_t i = 0; i < records_.size(); ++i) {
    if (!tasks_.empty() || !obsolete_[i]) kept.push_back(records_[i]);
  }
  return kept;
}

std::vector<base::Fault> scan_problems(const ScanPlan& plan, std::span<const binlog::TablePtr> tables) {
  std::set<binlog::TableName> scanned;
  for (const ScanPlan::Task& task : plan.tasks()) scanned.insert(task.table);
  std::vector<base::Fault> problems;
  for (const binlog::TablePtr& table : tables) {
    if (table->key.empty() && scanned.contains(table->name)) problems.push_back(binlog::keyless_fault(table->name));
  }
  return problems;
}

}  // namespace connector
