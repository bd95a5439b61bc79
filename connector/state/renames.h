#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "binlog/sql/statement.h"
#include "binlog/value/table.h"

namespace connector {

// The names that renamed columns have had, so that a rule finds a column by any of them at any place in the log.
// Unlike an exclusion's aliases, it would rather miss a column than take another one for it.
struct Renames {
  using Names = std::set<std::string>;  // of one column, in lower case

  std::map<binlog::TableName, std::set<Names>> tables;

  // Takes the stream's next statement. Returns whether the names have changed.
  bool follow(const binlog::Effect& effect);
  // Takes statements that lie ahead of the stream. Their drops are ignored, as the earlier rows are still to be read.
  void look_ahead(const std::vector<binlog::Effect>& effects);

  // The columns of the table that were, or will be, called `column`.
  std::set<size_t> find(const binlog::TableDef& table, const std::string& column) const;

  bool operator==(const Renames&) const = default;
};

}  // namespace connector
