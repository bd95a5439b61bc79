#pragma once

#include <compare>
#include <string>

namespace binlog {

// In UTF-8, and in the letter case that the server's row events use.
struct TableName {
  std::string database;
  std::string table;

  std::string text() const { return database + '.' + table; }
  auto operator<=>(const TableName&) const = default;
};

}  // namespace binlog
