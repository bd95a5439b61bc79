#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "binlog/sql/statement.h"
#include "connector/config/config.h"
#include "connector/state/renames.h"

namespace connector {

// The other names of the tables and columns that a config hides. A name is never taken out again, so one set of
// aliases hides a column at every place in the log.
struct Aliases {
  struct OfTables {
    binlog::TablePattern pattern;
    std::set<binlog::TableName> names;

    bool operator==(const OfTables&) const = default;
  };
  // A table, and a column's name there in lower case. Any table counts, since it may yet take another's place.
  using Column = std::pair<binlog::TableName, std::string>;

  std::vector<OfTables> tables;
  std::map<std::string, std::set<Column>> columns;  // by the excluded name, in lower case
  Renames renames;                                  // for the columns that rules read
  // The other names of every table, and of every column by any of its names. They are kept only for a config that hides
  // columns by regular expressions, which do not tell beforehand what they will match.
  struct AllNames {
    std::map<binlog::TableName, std::set<binlog::TableName>> tables;
    std::map<Column, std::set<std::string>> columns;

    bool operator==(const AllNames&) const = default;
  };
  std::optional<AllNames> all_names;

  // Starts tracking what the config hides, and forgets the aliases of what it no longer hides.
  void track(const Config& config);
  bool hides_anything() const { return !tables.empty() || !columns.empty() || all_names; }

  // Takes the stream's next statement. Returns whether the aliases have changed.
  bool follow(const binlog::Effect& effect, bool fold_case);
  // Takes a stretch of the log in both directions, since a config may hide the names of either end.
  void trace(const std::vector<binlog::Effect>& effects, bool fold_case);

  // Whether a table matches a pattern, or has done so under another name.
  bool matches(const binlog::TablePattern& pattern, const binlog::TableName& table, bool fold_case) const;
  // The columns of a table that have had a name, now or at another time.
  std::vector<size_t> find(const binlog::TableDef& table, const std::string& column) const;

  // DATABASE.TABLE.COLUMN under its own names, and then under all that `all_names` has.
  std::vector<std::string> full_names(const binlog::TableName& table, const std::string& column) const;

  bool operator==(const Aliases&) const = default;
};

}  // namespace connector
