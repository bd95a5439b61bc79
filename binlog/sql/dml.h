#pragma once

#include <vector>

#include "binlog/sql/lexer.h"
#include "binlog/sql/statement.h"

namespace binlog {

// The tables or views that a statement names as the ones it writes.
struct Targets {
  std::vector<TableName> tables;
  std::vector<LooseColumn> columns;
};

// Whether a statement that reads or writes rows starts here.
bool at_dml(const Lexer& sql);

// Reads a statement that is `at_dml` as far as its last target. Throws Unreadable.
Targets read_targets(Lexer& sql);

// Reads what follows a FROM, and returns the tables and views in it, but for those in subqueries. Throws Unreadable.
std::vector<TableName> read_from_list(Lexer& sql);

}  // namespace binlog
