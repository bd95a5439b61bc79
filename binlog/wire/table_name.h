#pragma once

#include <compare>
#include <string>

#include "base/letter_case.h"

namespace binlog {

// In UTF-8, and in the letter case that the server's row events use.
struct TableName {
  std::string database;
  std::string table;

  std::string text() const { return database + '.' + table; }
  auto operator<=>(const TableName&) const = default;
};

// The name under which the server stores a table, where `fold_case` is its lower_case_table_names != 0.
inline TableName stored_name(const TableName& name, bool fold_case) {
  return fold_case ? TableName{base::lower_case(name.database), base::lower_case(name.table)} : name;
}

}  // namespace binlog
