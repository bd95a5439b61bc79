#pragma once

#include <algorithm>
#include <span>
#include <string>

#include "binlog/value/row.h"

namespace binlog {

// Visits the columns that tell a table's rows apart: its key's, or else all.
template <typename Visit>
void for_identity(const TableDef& table, Visit visit) {
  for (const size_t column : table.key) visit(column);
  for (size_t column = 0; table.key.empty() && column < table.columns.size(); ++column) visit(column);
}

inline bool same_cell(const Row& a, const Row& b, size_t column) {
  return a.is_null(column) == b.is_null(column) && a.cell(column) == b.cell(column);
}

inline bool differs_in(std::span<const size_t> columns, const Row& a, const Row& b) {
  return std::ranges::any_of(columns, [&](size_t column) { return !same_cell(a, b, column); });
}

// Whether the two differ in a column that `for_identity` visits.
bool changes_key(const Row& before, const Row& after);

// Appends a cell for hashing, so that no run of cells looks like another. Message ids depend on these bytes.
void append_cell(std::string& out, const Row& row, size_t column);

}  // namespace binlog
