#include "binlog/schema/table_schema.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/letter_case.h"
#include "binlog/wire/malformed.h"

namespace binlog {
namespace {

// The server chooses within these: CONVERT TO CHARACTER SET can make a VARCHAR a TEXT, and REAL goes by sql_mode.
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

}  // namespace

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

std::vector<size_t> TableSchema::key_columns() const {
  std::vector<size_t> indexes;
  if (const UniqueKey* key = row_key()) {
    for (const KeyPart& part : key->parts) indexes.push_back(part.column);
  }
  return indexes;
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
  return true;
}

}  // namespace binlog
