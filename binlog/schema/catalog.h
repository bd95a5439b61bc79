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
  void set(const SchemaChange& change);

  // Follows any statement, and never throws for its text: what is not understood makes its table unknown.
  Effect apply(const Statement& statement);

 private:
  class Follower;

  bool fold_case_;
  Schemas tables_;
  // By thread. Only clients that log statements log theirs, and each hides the table of its name.
  std::set<std::pair<uint32_t, TableName>> temporaries_;
};

// The tables of a `mysqldump --no-data` file; those before any USE belong to the database that its header names.
// Throws Fault, with the line, for a table that it cannot read.
std::vector<SchemaChange> read_schema_dump(std::string_view text, bool fold_case);

}  // namespace binlog
