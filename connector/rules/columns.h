#pragma once

#include <string>
#include <vector>

#include "binlog/value/row.h"
#include "connector/config/rule_config.h"

namespace connector {

// Throws ConfigError, with the line and the nearest name, if the table has no such column.
size_t find_column(const binlog::TableDef& table, const ColumnName& column);

// The columns of `table` that a rule leaves out. One that is missing may have been renamed, and would then be sent:
// that is a ConfigError, unless a [[changes]] named the table with a *.
std::vector<size_t> excluded_columns(const RuleConfig& rule, const binlog::TableDef& table, bool fold_case);

// Visits what tells a table's rows apart: its key's columns, or else all.
template <typename Visit>
void for_identity(const binlog::TableDef& table, Visit visit) {
  for (const size_t column : table.key) visit(column);
  for (size_t column = 0; table.key.empty() && column < table.columns.size(); ++column) visit(column);
}

inline bool same_cell(const binlog::Row& a, const binlog::Row& b, size_t column) {
  return a.is_null(column) == b.is_null(column) && a.cell(column) == b.cell(column);
}

// Whether the two differ in what `for_identity` visits.
bool changes_key(const binlog::Row& before, const binlog::Row& after);

// Appends what `for_identity` visits, alike for a row from the log and one from a scan.
void append_identity(std::string& out, const binlog::Row& row, std::string& scratch);

// Appends a cell for hashing, so that no run of cells looks like another.
void append_cell(std::string& out, const binlog::Row& row, size_t column);

// {"id":42}
void append_key_object(std::string& out, const binlog::Row& row);

// For errors: `the row id=42 of shop.orders`. It shows no column but the key's.
std::string describe_row(const binlog::Row& row);

}  // namespace connector
