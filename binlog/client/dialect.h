#pragma once

#include <string_view>

namespace binlog {

// What a server can do, and its words for things. Code asks a Dialect, and never which server it has.
struct Dialect {
  std::string_view product;
  unsigned version = 0;  // 80402 for 8.4.2
  bool is_supported = true;

  // Its log.
  bool has_row_metadata = true;        // table maps have signs and character sets, and can have names
  bool logs_key_hashes = false;        // a long unique key adds a hidden BIGINT to each row
  bool dumps_by_exact_set = true;      // or else from the last GTID of each domain
  bool shows_commits = true;           // a thread that is committing has a state that says so
  bool counts_branches_early = false;  // the GTID of an XA COMMIT can be executed before its rows can be read

  // Its SQL.
  bool has_atomic_ddl = true;
  bool has_table_values = true;  // VALUES ROW, JSON_TABLE, and literals with a time zone
  bool has_recursion = true;     // WITH RECURSIVE, in which an ENUM keeps its type
  bool skips_locked_rows = true;
  bool has_invisible_indexes = true;
  bool quotes_defaults = false;  // the catalogue shows a default as SQL
  bool prints_negative_zero = true;
  bool computes_as_mysql_8 = true;  // in JSON, rounding and collations
  bool rounds_quotients = false;    // at once, where MySQL 8 computes on with more digits than it shows
  bool persists_settings = true;

  // Its words.
  std::string_view log_status = "SHOW MASTER STATUS";
  std::string_view position_wait = "SOURCE_POS_WAIT";
  std::string_view replica = "replica";  // in the names of variables
  std::string_view replication_grants = "REPLICATION SLAVE, REPLICATION CLIENT";
  std::string_view row_counters = "'Innodb_rows_inserted', 'Innodb_rows_updated', 'Innodb_rows_deleted'";
  std::string_view retention = "binlog_expire_logs_seconds";
  std::string_view week_of_retention = "604800";
};

}  // namespace binlog
