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
  std::string charset;              // the collation of a string or of labels; empty if it is not known
  // The labels as the server stores them, but only if they are not valid text, so that `labels` does not tell.
  std::vector<std::string> label_bytes;
  std::optional<Declaration> declared;  // checkpoints of format 1 have none

  bool has_labels() const { return type == ColumnType::enumeration || type == ColumnType::set; }
  bool is_string() const {
    return type == ColumnType::fixed_string || type == ColumnType::var_string || type == ColumnType::blob;
  }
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
  bool is_inline = false;  // a column's own clause declared it

  bool is_primary() const { return name == "primary"; }
  bool operator==(const UniqueKey&) const = default;
};

// What a table map leaves out: a table's declarations and, under binlog_row_metadata = MINIMAL, its column names,
// labels and key.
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
  bool is_declared() const;
  // Ignores letter case, as the server does.
  bool has_column(std::string_view name) const;
  // The primary key, or the unique key that the server uses in its place; null if there is neither.
  const UniqueKey* row_key() const;
  // The columns of that key.
  std::vector<size_t> key_columns() const;
  // As TableDef::loose_key.
  std::vector<size_t> loose_key_columns() const;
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

// Gives the columns of a bare table map their signs and character sets, after `apply_schema`. Returns false if the
// schema lacks some. Throws Fault for a column that cannot be read.
bool apply_storage(const TableSchema& schema, TableDef& table);

// Gives a table that has its names the schema's declarations. Returns false, and changes nothing, if the columns'
// names or types contradict the schema.
bool apply_declarations(const TableSchema& schema, TableDef& table);

// What a schema that `is_declared` tells by itself. The result describes rows, and is not enough to read them.
TableDef describe_table(const TableName& name, const TableSchema& schema);

}  // namespace binlog
