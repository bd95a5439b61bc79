#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "binlog/value/table.h"

namespace binlog {

struct SchemaColumn {
  std::string name;
  ColumnType type = ColumnType::integer;
  // integer: its bytes. Strings: the length at which an index prefix is the whole column, if there is one.
  uint32_t length = 0;
  bool nullable = true;
  bool is_virtual = false;
  std::vector<std::string> labels;  // empty for an ENUM or SET whose labels are in doubt
  std::string charset;              // the labels' collation; empty if it is not known
  // The labels as the server stores them, but only if they are not valid text, so that `labels` does not tell.
  std::vector<std::string> label_bytes;

  bool has_labels() const { return type == ColumnType::enumeration || type == ColumnType::set; }
  bool lacks_labels() const { return has_labels() && labels.empty(); }
  bool operator==(const SchemaColumn&) const = default;
};

struct KeyPart {
  size_t column = 0;
  uint32_t prefix = 0;  // 0 for the whole column

  bool operator==(const KeyPart&) const = default;
};

// A primary or unique key on columns.
struct UniqueKey {
  enum class Doubt : uint8_t {
    none,
    name,       // the server chose `name`, or that with a number after it
    existence,  // besides, it may have been dropped, renamed or cut to a prefix
  };

  std::string name;  // in lower case
  std::vector<KeyPart> parts;
  Doubt doubt = Doubt::none;

  bool is_primary() const { return name == "primary"; }
  bool operator==(const UniqueKey&) const = default;
};

// What the log leaves out under binlog_row_metadata = MINIMAL: a table's column names, labels and key.
// It has no table name, so shards share one. Immutable once shared.
//
// One without columns is an outline, which only a Catalog and its history hold. Under a table's name it says that such
// a table may exist. Under `database_entry` it describes the database.
struct TableSchema {
  std::vector<SchemaColumn> columns;
  std::vector<UniqueKey> keys;  // in the server's order
  // Every name that another index has or may have, in lower case. They decide what an unnamed key is called.
  std::set<std::string> index_names;
  std::string charset;             // the default collation for new columns or tables; empty if it is not known
  bool has_generated_key = false;  // it is certain that the server takes the first column for its own `my_row_id`
  bool lists_tables = false;       // of a database: each of its tables has a schema or an outline

  bool is_outline() const { return columns.empty(); }
  // Ignores letter case, as the server does.
  bool has_column(std::string_view name) const;
  // The primary key, or the unique key that the server uses in its place; null if there is neither.
  const UniqueKey* row_key() const;
  // The columns of that key.
  std::vector<size_t> key_columns() const;
  bool operator==(const TableSchema&) const = default;
};

using SchemaPtr = std::shared_ptr<const TableSchema>;

inline TableName database_entry(std::string database) { return {std::move(database), ""}; }

struct SchemaChange {
  TableName table;
  SchemaPtr schema;  // null if the table is gone, or is no longer known for certain
};

// The known tables: no schema in it is null.
using Schemas = std::map<TableName, SchemaPtr>;

void apply_change(const SchemaChange& change, Schemas& schemas);
std::vector<SchemaChange> as_changes(const Schemas& schemas);

// Gives the columns of an unnamed table map their names and labels, and the table its key.
// Returns false, and changes nothing, if the columns' number or types contradict the schema.
// Throws Fault if labels are in doubt, which only those of a schema dump can be.
bool apply_schema(const TableSchema& schema, TableDef& table);

}  // namespace binlog
