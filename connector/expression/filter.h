#pragma once

#include <string>
#include <vector>

#include "base/error.h"
#include "binlog/value/row.h"
#include "connector/config/rule_config.h"

namespace connector {

// A rule's trigger, compiled for one table. One thread.
class Filter {
 public:
  // Throws ConfigError for a missing column. A value that the column cannot hold never matches, and goes in `doubts`.
  Filter(const Trigger& trigger, const binlog::TableDef& table, std::vector<base::ConfigError>& doubts);

  bool passes(const binlog::Row& before, const binlog::Row& after);
  // A scanned row need only meet `when`.
  bool passes_scanned(const binlog::Row& row) { return holds(when_, row); }

 private:
  struct Test {
    size_t column = 0;
    std::vector<std::string> texts;  // sorted
    bool or_null = false;
    bool or_not_null = false;
  };

  static Test compile(const Condition& condition, const binlog::TableDef& table,
                      std::vector<base::ConfigError>& doubts);
  bool holds(const std::vector<Test>& tests, const binlog::Row& row);

  Trigger::Operations on_;
  std::vector<Test> when_;
  std::vector<Test> was_;
  std::string text_;
  std::string scratch_;
};

}  // namespace connector
