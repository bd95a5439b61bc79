#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/regex.h"
#include "binlog/wire/table_name.h"

namespace binlog {

// Whether the server or its own tools keep this database.
bool is_system_schema(std::string_view database);

// `database.table`, where * stands for any run of characters within either part, and # for a run of digits or itself.
// A wildcard never matches a system schema, or a shadow table of gh-ost or pt-online-schema-change.
struct TablePattern {
  std::string database;
  std::string table;
  // In place of `database` and `table`, which then are *. Both ignore letter case, and `name` is held against
  // `database.table`.
  struct Regexes {
    base::Regex database;
    base::Regex name;
    bool operator==(const Regexes&) const = default;
  };
  std::optional<Regexes> regexes;

  // Throws ConfigError, which starts with `subject`.
  static TablePattern of_regexes(const std::string& database, const std::string& name, std::string_view subject);

  bool matches(const TableName& name, bool fold_case) const;
  bool matches_database(std::string_view name, bool fold_case) const;
  bool has_wildcard() const;
  // Whether each * of `other` has a wildcard of this pattern to take its text from.
  bool pairs_with(const TablePattern& other) const;
  // What `other` names when each of its wildcards stands for what the same one of this pattern matches in `name`.
  TableName partner(const TableName& name, const TablePattern& other, bool fold_case) const;
  // The name of a table that matches, without its shard number: what a # matches, or else a _ and digits at its end.
  std::string logical_table(const TableName& name, bool fold_case) const;
  std::string text() const { return regexes ? regexes->name.text() : database + '.' + table; }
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
