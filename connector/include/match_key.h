#pragma once

#include <span>
#include <string>
#include <vector>

#include "binlog/value/row.h"
#include "connector/binding/rule_table.h"

namespace connector {

// The `match` of one include, for one definition of the included table. Values match as that table's columns compare
// them on the server: text by the collation, and numbers and times by their value.
class MatchColumns {
 public:
  // Throws ConfigError for a missing column.
  MatchColumns(const Naming& naming, const RuleConfig& rule, const Include& include, binlog::TablePtr table);

  const binlog::TablePtr& table() const { return table_; }
  const std::vector<size_t>& columns() const { return columns_; }

  // Appends bytes that are equal for rows that match. `row` is a parent or an included row, with its own `columns`,
  // of which none is NULL.
  void append_key(std::string& out, const binlog::Row& row, std::span<const size_t> columns) const;
  // Appends a parent's values as SQL that the included table's indexes can serve.
  void append_literals(std::vector<std::string>& out, const binlog::Row& parent, std::span<const size_t> columns) const;

 private:
  binlog::TablePtr table_;
  std::vector<size_t> columns_;
};

// Such a row matches nothing.
bool has_null(const binlog::Row& row, std::span<const size_t> columns);

}  // namespace connector
