#pragma once

#include <memory>
#include <string>
#include <vector>

#include "binlog/value/table.h"

namespace binlog {

// What the log leaves out under binlog_row_metadata = MINIMAL: a table's column names, labels and key.
// It has no table name, so shards share one. Immutable once shared.
struct Shape {
  bool operator==(const Shape&) const = default;
};

using ShapePtr = std::shared_ptr<const Shape>;

struct ShapeChange {
  TableName table;
  ShapePtr shape;  // null if the table is gone, or is no longer known for certain
};

// Gives the columns of an unnamed table map their names and labels, and the table its key.
// Returns false, and changes nothing, if the columns' number or types contradict the shape.
bool apply_shape(const Shape& shape, TableDef& table);

}  // namespace binlog
