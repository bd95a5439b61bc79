#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "binlog/schema/defaults.h"
#include "binlog/schema/foreign_key.h"
#include "binlog/schema/labels.h"
#include "binlog/schema/table_schema.h"

namespace binlog {

inline constexpr std::string_view kGeneratedKey = "my_row_id";

// What the clauses of one CREATE TABLE or ALTER TABLE ask for. Names of existing things are in lower case.
struct TableEdit {
  struct Definition {
    SchemaColumn column;
    std::string replaces;  // empty for a new column
    bool first = false;
    std::string after;
    LabelLiterals literals;        // empty if `column` has its labels already
    std::string charset;           // empty for the table's
    bool looks_generated = false;  // UNSIGNED AUTO_INCREMENT INVISIBLE
    bool sorts_by_bytes = false;   // BINARY, which picks the character set's _bin collation
    DefaultLiteral default_literal;
    bool is_generated = false;
    bool has_on_update = false;
    bool is_conditional = false;  // IF EXISTS, or IF NOT EXISTS
  };
  struct Part {
    std::string column;
    uint32_t prefix = 0;
  };
  struct Key {
    std::string name;  // empty if the server chooses it
    std::vector<Part> parts;
    bool is_inline = false;
  };
  struct Reference {
    ForeignKey key;  // without its table, and without the parent's database if that is the table's
    bool in_column = false;
  };
  enum class Rows : uint8_t { kept, discarded, partition_lost, refilled };
  using Renames = std::vector<std::pair<std::string, std::string>>;

  std::vector<Definition> definitions;
  std::vector<std::string> dropped_columns;
  Renames renamed_columns;
  bool has_conditions = false;  // some clause does nothing if its column or index is there, or is not
  std::map<std::string, DefaultLiteral> defaults;  // by column, from ALTER COLUMN
  std::vector<Key> added_keys;
  std::vector<std::string> dropped_indexes;
  Renames renamed_indexes;
  std::vector<std::string> index_names;  // as TableSchema::index_names
  std::optional<std::string> charset;    // the table's new default; empty if it is not known
  bool converts_text = false;            // to `charset`
  bool has_implicit_timestamps = false;  // as Statement's
  // The statement names another engine, partitions or a visibility, which decide if `my_row_id` is the server's own.
  bool doubts_generated_key = false;
  bool unreadable = false;  // some clause was not understood, and the others are here

  std::optional<TableName> new_name;
  Renames all_column_renames;  // by CHANGE too
  Rows rows = Rows::kept;
  std::optional<TableName> exchanged_with;
  std::vector<Reference> references;
  std::vector<std::string> dropped_constraints;

  // Whether the edit could give some table other names, labels or another key.
  bool changes_schema() const;
};

// Removes the conditional clauses that do nothing to that schema.
void drop_idle_clauses(const TableSchema& schema, TableEdit& edit);

// Applies all the clauses at once, in the server's order and not the statement's.
// Null if they do not fit the schema, or leave its key in doubt.
SchemaPtr edited(const TableSchema& schema, const TableEdit& edit);

// The schema that an edit was applied to, if it only added to it. Otherwise null: the statement does not tell a dropped
// column's place, nor the letter case, the type or the labels that a changed one had. A default that was changed is
// taken to have been the new one, which alters no row's values.
SchemaPtr before_edit(const TableSchema& schema, const TableEdit& edit);

}  // namespace binlog
