#pragma once

#include <span>
#include <string>
#include <vector>

#include "binlog/value/table.h"
#include "connector/config/rule_config.h"

namespace connector {

// The SQL of mark_sent and resend, for one definition of a table. Values are written as their columns' types want
// them, so that 0 never equals 'DONE'. All of these throw ConfigError for a missing column or an impossible value.

// `a` IN (1, 2) AND ...; TRUE if there are none.
std::string sql_condition(const binlog::TableDef& table, std::span<const Condition> conditions);
// `a` = 1, one for each.
std::vector<std::string> sql_assignments(const binlog::TableDef& table, std::span<const Condition> assignments);

// Holds all of a rule's mark_sent and resend against the table. Returns the columns that must be as they were sent for
// the mark to apply: without `from`, those that it sets.
std::vector<size_t> check_writeback(const RuleConfig& rule, const binlog::TableDef& table);

// The savepoint by which the log tells a name's own writes from the application's.
std::string own_savepoint(const std::string& name);

}  // namespace connector
