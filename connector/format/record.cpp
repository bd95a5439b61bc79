#include "connector/format/record.h"

namespace connector {
namespace {

ValueType stored_type(const binlog::Column& column) {
  using enum binlog::ColumnType;
  switch (column.type) {
    case integer:
      return column.is_unsigned ? ValueType::unsigned_integer : ValueType::integer;
    case bit:
    case year:
      return ValueType::unsigned_integer;
    case float32:
      return ValueType::float32;
    case float64:
      return ValueType::float64;
    case decimal:
      return ValueType::decimal;
    case date:
      return ValueType::date;
    case time:
      return ValueType::time;
    case datetime:
      return ValueType::datetime;
    case timestamp:
      return ValueType::timestamp;
    case fixed_string:
    case var_string:
    case blob:
      return column.charset.is_binary() ? ValueType::bytes : ValueType::text;
    case enumeration:
    case set:
      return ValueType::text;
    case json:
      return ValueType::json;
    case geometry:
      return ValueType::geometry;
    case vector:
      return ValueType::vector;
  }
  __builtin_unreachable();
}

}  // namespace

ValueType type_of(const binlog::Column& column, Conversion::Kind conversion) {
  using enum Conversion::Kind;
  switch (conversion) {
    case none:
      return stored_type(column);
    case instant:
      return ValueType::timestamp;
    case local:
      return ValueType::datetime;
    case epoch_ms:
      return ValueType::integer;
    case number:
      return ValueType::decimal;
    case boolean:
      return ValueType::boolean;
    case json:
      return ValueType::json;
    case int32:
    case int64:
      return ValueType::bytes;
    case text:
    case uuid:
    case pattern:
      return ValueType::text;
  }
  __builtin_unreachable();
}

RecordField compile_row(const binlog::TableDef& table, std::span<const size_t> columns) {
  RecordField::Members members;
  for (const size_t index : columns) {
    const binlog::Column& column = table.columns[index];
    members.push_back({column.name, type_of(column), column.nullable, RecordField::Column{index}});
  }
  return {.source = std::move(members)};
}

}  // namespace connector
