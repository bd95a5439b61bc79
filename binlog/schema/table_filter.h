#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "binlog/wire/table_name.h"

namespace binlog {

// Whether the server or its own tools keep this database.
bool is_system_schema(std::string_view database);

// `database.table`, where * stands for any run of characters within either part.
// A * never matches a system schema, or a shadow table of gh-ost or pt-online-schema-change.
struct TablePattern {
  std::string database;
  std::string table;

  bool matches(const TableName& name, bool fold_case) const;
  bool matches_database(std::string_view name, bool fold_case) const;
  bool has_wildcard() const;
  // What `other` names when each of its * stands for what the same * of this pattern matches in `name`.
  TableName partner(const TableName& name, const TablePattern& other, bool fold_case) const;
  std::string text() const { return database + '.' + table; }
  bool operator==(const TablePattern&) const = default;
};

// The tables that match some pattern of `include` and none of `exclude`.
struct TableFilter {
  std::vector<TablePattern> include;
  std::vector<TablePattern> exclude;

  bool matches(const TableName& name, bool fold_case) const;
  // Whether it could match some table of a database.
  bool reaches(std::string_view database, bool fold_case) const;
  bool operator==(const TableFilter&) const = default;
};

}  // namespace binlog
