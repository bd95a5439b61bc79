#pragma once

#include <string>

#include "connector/binding/rule_table.h"

namespace connector {

// A backfill's expression as SQL for one table; empty for all rows. Throws ConfigError, also for a column that the rule
// hides, since which rows come would tell its values.
std::string sql_of_where(const std::string& where, const RuleTable& table);

}  // namespace connector
