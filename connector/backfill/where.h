#pragma once

#include <string>

#include "binlog/client/dialect.h"
#include "connector/binding/rule_table.h"

namespace connector {

// A backfill's expression as SQL for one table; empty for all rows. Throws ConfigError, also for a column that the rule
// hides, since which rows come would tell its values.
std::string sql_of_where(const std::string& where, const RuleTable& table);
// Throws as `sql_of_where` does, and also if that server could pick other rows by the SQL than the condition means.
void check_where(const std::string& where, const RuleTable& table, const binlog::Dialect& dialect);

}  // namespace connector
