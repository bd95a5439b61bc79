#pragma once

#include <span>
#include <string>
#include <vector>

#include "connector/binding/rule_table.h"

namespace connector {

// A config's conditions as SQL, for one definition of a table. Values are written as their columns' types want them,
// so that 0 never equals 'DONE'. They throw ConfigError for a missing column or an impossible value.

// `a` IN (1, 2) AND ...; TRUE if there are none.
std::string sql_condition(const binlog::TableDef& table, std::span<const Condition> conditions);
// The rule's `when`, in either form. No row that is only selected meets one that names `old.`.
std::string sql_of_when(const RuleTable& table);
// `a` = 1, one for each.
std::vector<std::string> sql_assignments(const binlog::TableDef& table, std::span<const Condition> assignments);

}  // namespace connector
