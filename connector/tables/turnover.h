#pragma once

#include <optional>
#include <vector>

#include "binlog/sql/statement.h"

namespace connector {

// What one statement has done to a table's name in the end, whichever names it went through on the way.
struct Turnover {
  binlog::TableName name;
  bool is_left = false;                        // by the table that had the name
  std::optional<binlog::TableName> went_to;    // empty if that table was dropped
  bool is_taken = false;                       // by another table
  std::optional<binlog::TableName> came_from;  // empty if that table was created
};

// In the order of the names. An atomic swap by gh-ost or pt-online-schema-change leaves its table out, as the rows are
// the same. The tables of a dropped database are not in the statement, and so not here.
std::vector<Turnover> turnovers_of(const binlog::Effect& effect);

}  // namespace connector
