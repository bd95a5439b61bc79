#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "binlog/schema/foreign_key.h"
#include "binlog/schema/table_schema.h"
#include "binlog/wire/log_writer.h"

namespace binlog {

struct TableEdit;

// A statement from the log, with the settings that decide how it reads. The views borrow from the caller.
struct Statement {
  std::string_view sql;  // in UTF-8
  std::string_view database;
  uint64_t sql_mode = 0;
  LogWriter writer;
  uint32_t thread_id = 0;
  bool thread_specific = false;  // the event's flag, which every use of a temporary table sets
  bool has_xid = false;          // it committed a change to the data dictionary
  // The databases of all tables that it used, through triggers and views too; empty if the log does not say.
  std::vector<std::string_view> databases_used;
  // A literal passes through the first two, and the third is the default collation of a new database.
  std::string_view client_charset = "utf8mb4";
  std::string_view connection_charset = "utf8mb4";
  std::string_view server_charset;
  bool is_lossy = false;                 // `sql` does not tell the client's bytes, some of which were not text
  bool has_implicit_timestamps = false;  // explicit_defaults_for_timestamp was off
  bool is_verbatim = false;              // it is known to be the client's own text
};

// An assignment of a multi-table UPDATE whose column is in one of several tables.
struct LooseColumn {
  std::string column;
  std::vector<TableName> tables;
};

// A table that was made, dropped or renamed.
struct Succession {
  std::optional<TableName> from;
  std::optional<TableName> to;

  bool is_rename() const { return from && to; }
};

// The renames of one statement all apply at once.
struct ColumnRename {
  TableName table;   // its name before the statement
  std::string from;  // in lower case
  std::string to;
};

// What a statement did to tables, as far as its text tells.
struct Effect {
  // Tables made, dropped or renamed, or whose columns or key may have changed, whether they were known or not.
  std::vector<SchemaChange> schemas;
  // What a history must keep: those changes as the catalog made them, with its outlines.
  std::vector<SchemaChange> entries;
  // The clauses of an ALTER TABLE, whose table is the first of `schemas`.
  std::shared_ptr<const TableEdit> alteration;
  std::vector<Succession> successions;
  std::vector<ColumnRename> renamed_columns;
  std::vector<std::string> dropped_databases;
  std::vector<TableName> truncated;        // or its tablespace was discarded
  std::vector<TableName> lost_partitions;  // a partition was dropped, truncated or discarded
  // Rows were replaced with no row events: by EXCHANGE PARTITION, on both sides, or by IMPORT TABLESPACE.
  std::vector<TableName> refilled;
  // Both go by the table's name after the statement, and the drops come first.
  std::vector<ForeignKey> added_foreign_keys;
  // In lower case. DROP CONSTRAINT does not say whether it names a foreign key.
  std::vector<std::pair<TableName, std::string>> dropped_foreign_keys;
  // A client that logs statements wrote rows of these.
  std::vector<TableName> written;
  std::vector<LooseColumn> written_columns;
  // The statement was logged in place of its rows, so it may have written more than `written`.
  bool is_dml = false;
};

}  // namespace binlog
