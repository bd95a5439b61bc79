#include "binlog/schema/table_schema.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/letter_case.h"

namespace binlog {
namespace {

// The server chooses within a family: CONVERT TO CHARACTER SET can make a VARCHAR a TEXT, and REAL goes by sql_mode.
ColumnType family(ColumnType type) {
  if (type == ColumnType::blob) return ColumnType::var_string;
  return type == ColumnType::float32 ? ColumnType::float64 : type;
}

bool same_type(const SchemaColumn& ours, const Column& logged) {
  return family(ours.type) == family(logged.type) && (ours.type != ColumnType::integer || ours.length == logged.size);
}

// Whether a TIMESTAMP is nullable depends on a setting, and that decides which unique key stands in.
bool same_candidates(const TableSchema& schema, const TableDef& table) {
  if (!schema.keys.empty() && schema.keys.front().is_primary()) return true;
  return std::ranges::all_of(schema.keys, [&](const UniqueKey& key) {
    return std::ranges::all_of(key.parts, [&](const KeyPart& part) {
      return schema.columns[part.column].nullable == table.columns[part.column].nullable;
    });
  });
}

void copy_declarations(const TableSchema& schema, TableDef& table) {
  for (size_t i = 0; i < schema.columns.size(); ++i)
    table.columns[i].declared = schema.columns[i].declared.value_or(Declaration());
  table.loose_key = schema.loose_key_columns();
}

std::vector<size_t> columns_of(const UniqueKey* key) {
  std::vector<size_t> indexes;
  if (key != nullptr) std::ranges::transform(key->parts, std::back_inserter(indexes), &KeyPart::column);
  return indexes;
}

}  // namespace

bool TableSchema::is_declared() const {
  return std::ranges::all_of(columns, [](const SchemaColumn& column) { return column.declared.has_value(); });
}

bool TableSchema::has_column(std::string_view name) const {
  return std::ranges::count(columns, base::lower_case(name),
                            [](const SchemaColumn& column) { return base::lower_case(column.name); }) > 0;
}

const UniqueKey* TableSchema::row_key() const {
  const auto whole_and_present = [&](const KeyPart& part) {
    return part.prefix == 0 && !columns[part.column].nullable && !columns[part.column].is_virtual;
  };
  const auto found = std::ranges::find_if(keys, [&](const UniqueKey& key) {
    return key.is_primary() || std::ranges::all_of(key.parts, whole_and_present);
  });
  return found == keys.end() ? nullptr : &*found;
}

std::vector<size_t> TableSchema::key_columns() const { return columns_of(row_key()); }

std::vector<size_t> TableSchema::loose_key_columns() const {
  const auto has_no_nulls = [&](const UniqueKey& key) {
    return std::ranges::none_of(key.parts, [&](const KeyPart& part) { return columns[part.column].nullable; });
  };
  auto found = std::ranges::find_if(keys, &UniqueKey::is_primary);
  if (found == keys.end()) found = std::ranges::find_if(keys, &UniqueKey::is_inline);
  if (found == keys.end()) found = std::ranges::find_if(keys, has_no_nulls);
  return columns_of(found == keys.end() ? nullptr : &*found);
}

void apply_change(const SchemaChange& change, Schemas& schemas) {
  if (change.schema) {
    schemas[change.table] = change.schema;
  } else {
    schemas.erase(change.table);
  }
}

std::vector<SchemaChange> as_changes(const Schemas& schemas) {
  std::vector<SchemaChange> changes;
  changes.reserve(schemas.size());
  for (const auto& [table, schema] : schemas) changes.push_back({table, schema});
  return changes;
}

bool apply_schema(const TableSchema& schema, TableDef& table) {
  if (!std::ranges::equal(schema.columns, table.columns, same_type) || !same_candidates(schema, table)) return false;
  if (const auto doubtful = std::ranges::find_if(schema.columns, &SchemaColumn::lacks_labels);
      doubtful != schema.columns.end()) {
    throw base::Fault(
        fmt::format("the schema dump does not tell the labels of {}.{}: mysqldump writes `?` for an emoji, "
                    "and hexadecimal for bytes that are not text",
                    table.name.text(), doubtful->name),
        "write the true labels into the dump, with \\? for a real question mark");
  }
  for (size_t i = 0; i < schema.columns.size(); ++i) {
    Column& column = table.columns[i];
    column.name = schema.columns[i].name;
    if (!schema.columns[i].has_labels()) continue;
    column.labels = schema.columns[i].labels;
    const std::optional<Charset> charset = Charset::named(schema.columns[i].charset);
    column.charset = charset.value_or(column.charset);
    column.lacks_collation = !charset;
  }
  table.key = schema.key_columns();
  copy_declarations(schema, table);
  return true;
}

bool apply_storage(const TableSchema& schema, TableDef& table) {
  if (!schema.is_declared()) return false;
  for (size_t i = 0; i < schema.columns.size(); ++i) {
    const SchemaColumn& known = schema.columns[i];
    Column& column = table.columns[i];
    column.is_unsigned = column.declared.is_unsigned;
    column.is_point = column.declared.is_point;
    if (column.declared.is_logged_as_bytes()) column.size = column.declared.size;
    if (column.is_legacy && column.declared.scale > 0) {
      throw base::Fault(
          fmt::format("{}.{} has fractions of a second in the format of MariaDB 5.3, which cannot be read",
                      table.name.text(), known.name),
          "rebuild the table with ALTER TABLE ... FORCE, under mysql56_temporal_format = ON");
    }
    if (!known.is_string()) continue;
    const std::optional<Charset> charset = Charset::named(known.charset);
    if (!charset) return false;
    column.charset = *charset;
  }
  return true;
}

bool apply_declarations(const TableSchema& schema, TableDef& table) {
  const auto is_same = [](const SchemaColumn& ours, const Column& other) {
    return ours.name == other.name && same_type(ours, other);
  };
  if (!std::ranges::equal(schema.columns, table.columns, is_same)) return false;
  copy_declarations(schema, table);
  return true;
}

TableDef describe_table(const TableName& name, const TableSchema& schema) {
  TableDef table{.name = name, .key = schema.key_columns()};
  for (const SchemaColumn& column : schema.columns) {
    const Declaration& declared = column.declared.value();
    table.columns.push_back({.name = column.name,
                             .type = column.type,
                             .nullable = column.nullable,
                             .is_unsigned = declared.is_unsigned,
                             .is_point = declared.is_point,
                             .size = column.type == ColumnType::integer ? column.length : declared.size,
                             .scale = declared.scale,
                             .charset = Charset::named(column.charset).value_or(*Charset::named("utf8mb4")),
                             .labels = column.labels});
  }
  copy_declarations(schema, table);
  return table;
}

}  // namespace binlog
