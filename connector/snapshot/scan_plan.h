#pragma once

#include <deque>
#include <span>
#include <string>
#include <vector>

#include "binlog/scan/table_scan.h"
#include "connector/config/config.h"

namespace connector {

// The snapshot of one rule with one condition. Its tables are scanned in the order of their names, so its size does not
// grow with their number.
struct ScanRecord {
  std::string rule;  // RuleConfig::identity
  std::string condition;
  binlog::TableFilter tables;
  bool done = false;
  binlog::TableName table;  // those before it are done
  binlog::ScanCursor cursor;

  bool operator==(const ScanRecord&) const = default;
};

// Which tables are still to be scanned, and for which rule. Does no I/O.
class ScanPlan {
 public:
  struct Task {
    size_t rule = 0;  // an index into Config::rules
    size_t record = 0;
    binlog::TableName table;
  };

  // `stored` is from the checkpoint, and `tables` are those that exist.
  ScanPlan(const Config& config, std::vector<ScanRecord> stored, std::span<const binlog::TableName> tables,
           bool fold_case);

  // The first is the current one.
  const std::deque<Task>& tasks() const { return tasks_; }
  binlog::ScanCursor& cursor() { return records_[tasks_.front().record].cursor; }
  void finish_task();

  // For the checkpoint.
  std::vector<ScanRecord> records() const;

 private:
  void point_at_first_task(size_t record);

  std::vector<ScanRecord> records_;
  std::vector<bool> obsolete_;  // records to drop once all is done
  std::deque<Task> tasks_;
};

// Each table of the plan that cannot be scanned.
std::vector<base::Fault> scan_problems(const ScanPlan& plan, std::span<const binlog::TablePtr> tables);

}  // namespace connector
