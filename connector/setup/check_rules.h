#pragma once

#include <vector>

#include "binlog/client/source.h"
#include "binlog/value/table.h"
#include "connector/binding/rule_table.h"
#include "connector/setup/finding.h"

namespace connector {

// The captured tables.
struct Survey {
  std::vector<binlog::TableName> names;
  std::vector<binlog::TablePtr> tables;
  std::vector<binlog::TablePtr> sound_tables;  // the tables that every matching rule fits
};

// Reports each table and each column that a rule names and the account cannot see, and each rule that does not fit.
Survey check_rules(const Naming& naming, binlog::Source& source, const Reporter& report);

}  // namespace connector
