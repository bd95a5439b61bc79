#pragma once

#include <span>
#include <string>
#include <string_view>

#include "binlog/value/table.h"
#include "binlog/value/value.h"

namespace binlog {

// One row, from the log or from a SELECT: both give the same values. It borrows its table and its cells.
// A column is decoded only when it is asked for.
class Row {
 public:
  enum class Origin : uint8_t { log, select };

  Row() = default;
  // One cell for each column, without its length prefix. NULL is a view whose data() is null.
  Row(const TableDef& table, std::span<const std::string_view> cells, Origin origin)
      : table_(&table), cells_(cells), origin_(origin) {}

  // False for the side of a change that has no row.
  explicit operator bool() const { return table_ != nullptr; }
  const TableDef& table() const { return *table_; }

  std::span<const std::string_view> cells() const { return cells_; }
  Origin origin() const { return origin_; }
  bool is_null(size_t column) const { return cells_[column].data() == nullptr; }
  // Undecoded. Between rows of one table and one origin, equal cells are equal values.
  std::string_view cell(size_t column) const { return cells_[column]; }
  // May overwrite `scratch` and borrow from it. Throws Malformed.
  Value value(size_t column, std::string& scratch) const;

 private:
  const TableDef* table_ = nullptr;
  std::span<const std::string_view> cells_;
  Origin origin_ = Origin::log;
};

// The expression to SELECT for a column, on a Session with character_set_results = binary, to get its cell.
std::string select_expression(const Column& column, std::string_view quoted_name);

}  // namespace binlog
