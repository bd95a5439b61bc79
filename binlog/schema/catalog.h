#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "binlog/schema/shape.h"

namespace binlog {

// A statement from the log, with the settings that decide how it reads. The views borrow from the caller.
struct Statement {
  std::string_view sql;  // in UTF-8
  std::string_view database;
  uint64_t sql_mode = 0;
  unsigned server_version = 0;  // 80402 for 8.4.2; decides which /*!NNNNN comments count
};

// What a statement did to tables, as far as its text tells.
struct Effect {
  // Tables made, dropped or renamed, or whose columns or key may have changed, whether they were known or not.
  std::vector<ShapeChange> shapes;
  std::vector<std::string> dropped_databases;
  std::vector<TableName> truncated;
  // Rows came or went with no row events, as when a partition is dropped or exchanged.
  std::vector<TableName> changed_unlogged;
  // A client that logs statements wrote rows of these.
  std::vector<TableName> written;
  // It was logged in place of the rows that it wrote, so it may have written more than `written`.
  bool is_dml = false;
};

// The shapes of tables at one point of the log, kept up by following its DDL. Does no I/O. One thread.
class Catalog {
 public:
  // `fold_case` is the server's lower_case_table_names != 0.
  explicit Catalog(bool fold_case) : fold_case_(fold_case) {}

  // Null if the table is not known.
  ShapePtr find(const TableName& table) const;
  void set(const ShapeChange& change);

  // Follows any statement, and never throws for its text: what is not understood makes its table unknown.
  Effect apply(const Statement& statement);

 private:
  bool fold_case_;
  std::map<TableName, ShapePtr> tables_;
};

// The tables of a `mysqldump --no-data` file; those before any USE belong to the database that its header names.
// Throws Fault, with the line, for a table that it cannot read.
std::vector<ShapeChange> read_schema_dump(std::string_view text, bool fold_case);

}  // namespace binlog
