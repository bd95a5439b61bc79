#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "binlog/schema/table_schema.h"
#include "binlog/sql/statement.h"

namespace binlog {

// The schemas of tables at one point of the log, kept up by following its DDL. Does no I/O. One thread.
class Catalog {
 public:
  // `fold_case` is the server's lower_case_table_names != 0.
  explicit Catalog(bool fold_case) : fold_case_(fold_case) {}

  // Null if the table is not known.
  SchemaPtr find(const TableName& table) const;
  // As `find`, but the result may be an outline.
  SchemaPtr entry(const TableName& name) const;
  const Schemas& entries() const { return tables_; }
  // Whether it is known that no table has the name.
  bool is_free(const TableName& table) const;
  void set(const SchemaChange& change);

  // Follows any statement, and never throws for its text: what is not understood makes its table unknown.
  Effect apply(const Statement& statement);

 private:
  class Follower;

  bool lists_tables(const std::string& database) const;

  bool fold_case_;
  Schemas tables_;
  std::set<TableName> freed_;  // by DROP or RENAME
  // Temporary tables, by thread. Only clients that log statements log them, and each hides the table of its name.
  std::set<std::pair<uint32_t, TableName>> temporaries_;
};

// In place of some statements, such as CREATE TABLE ... SELECT, the server logs what SHOW CREATE TABLE prints.
bool is_printed(const Statement& statement);

// The tables of a `mysqldump --no-data` file; those before any USE belong to the database that its header names.
// Throws Fault, with the line, for a table that it cannot read.
std::vector<SchemaChange> read_schema_dump(std::string_view text, bool fold_case);

}  // namespace binlog
