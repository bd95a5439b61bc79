#include "binlog/schema/shape.h"

#include <fmt/format.h>

#include <algorithm>

#include "binlog/error.h"
#include "binlog/wire/letter_case.h"

namespace binlog {
namespace {

// The server chooses within these: CONVERT TO CHARACTER SET can make a VARCHAR a TEXT, and REAL goes by sql_mode.
ColumnType family(ColumnType type) {
  if (type == ColumnType::blob) return ColumnType::var_string;
  return type == ColumnType::float32 ? ColumnType::float64 : type;
}

bool same_type(const ShapeColumn& ours, const Column& logged) {
  return family(ours.type) == family(logged.type) && (ours.type != ColumnType::integer || ours.length == logged.size);
}

// Whether a TIMESTAMP is nullable depends on a setting, and that decides which unique key stands in.
bool same_candidates(const Shape& shape, const TableDef& table) {
  if (!shape.keys.empty() && shape.keys.front().is_primary()) return true;
  return std::ranges::all_of(shape.keys, [&](const UniqueKey& key) {
    return std::ranges::all_of(key.parts, [&](const KeyPart& part) {
      return shape.columns[part.column].nullable == table.columns[part.column].nullable;
    });
  });
}

}  // namespace

bool Shape::has_column(std::string_view name) const {
  return std::ranges::count(columns, lower_case(name),
                            [](const ShapeColumn& column) { return lower_case(column.name); }) > 0;
}

const UniqueKey* Shape::row_key() const {
  const auto whole_and_present = [&](const KeyPart& part) {
    return part.prefix == 0 && !columns[part.column].nullable && !columns[part.column].is_virtual;
  };
  const auto found = std::ranges::find_if(keys, [&](const UniqueKey& key) {
    return key.is_primary() || std::ranges::all_of(key.parts, whole_and_present);
  });
  return found == keys.end() ? nullptr : &*found;
}

std::vector<size_t> Shape::key_columns() const {
  std::vector<size_t> indexes;
  if (const UniqueKey* key = row_key()) {
    for (const KeyPart& part : key->parts) indexes.push_back(part.column);
  }
  return indexes;
}

void apply_change(const ShapeChange& change, Shapes& shapes) {
  if (change.shape) {
    shapes[change.table] = change.shape;
  } else {
    shapes.erase(change.table);
  }
}

std::vector<ShapeChange> as_changes(const Shapes& shapes) {
  std::vector<ShapeChange> changes;
  changes.reserve(shapes.size());
  for (const auto& [table, shape] : shapes) changes.push_back({table, shape});
  return changes;
}

bool apply_shape(const Shape& shape, TableDef& table) {
  if (!std::ranges::equal(shape.columns, table.columns, same_type) || !same_candidates(shape, table)) return false;
  if (const auto doubtful = std::ranges::find_if(shape.columns, &ShapeColumn::lacks_labels);
      doubtful != shape.columns.end()) {
    throw Fault(fmt::format("the schema dump does not tell the labels of {}.{}: mysqldump writes `?` for an emoji, "
                            "and hexadecimal for bytes that are not text",
                            table.name.text(), doubtful->name),
                "write the true labels into the dump, with \\? for a real question mark");
  }
  for (size_t i = 0; i < shape.columns.size(); ++i) {
    table.columns[i].name = shape.columns[i].name;
    table.columns[i].labels = shape.columns[i].labels;
  }
  table.key = shape.key_columns();
  return true;
}

}  // namespace binlog
