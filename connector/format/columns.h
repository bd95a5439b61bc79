#pragma once

#include <string>
#include <vector>

#include "binlog/value/identity.h"
#include "connector/config/rule_config.h"
#include "connector/state/aliases.h"

namespace connector {

// Throws ConfigError, with the line and the nearest name, if the table has no such column.
size_t find_column(const binlog::TableDef& table, const ColumnName& column);

// The columns that an exclusion hides, under any of its names. If there is none, a rename may have gone unseen: that
// is a ConfigError.
std::vector<size_t> find_excluded(const binlog::TableDef& table, const ColumnName& column, const Aliases& aliases);
// The same for all exclusions of a rule. A [[changes]] may miss a column where it does not name the very table.
std::vector<size_t> excluded_columns(const RuleConfig& rule, const binlog::TableDef& table, const Aliases& aliases,
                                     bool fold_case);

// Appends what `for_identity` visits, alike for a row from the log and one from a scan.
void append_identity(std::string& out, const binlog::Row& row, std::string& scratch);

// {"id":42}
void append_key_object(std::string& out, const binlog::Row& row);

// For errors: `the row id=42 of shop.orders`. It shows no column but the key's.
std::string describe_row(const binlog::Row& row);

}  // namespace connector
