#include "binlog/value/table_map.h"

#include <fmt/format.h>

#include "binlog/value/bitmap.h"
#include "binlog/value/decimal.h"
#include "binlog/value/field_type.h"
#include "binlog/value/optional_metadata.h"

namespace binlog {
namespace {

std::string_view take_name(ByteReader& in) {
  const std::string_view name = in.packed_bytes();
  in.skip(1);
  return name;
}

TableMapHead take_head(ByteReader& in) {
  TableMapHead head;
  head.table_id = in.little_endian(6);
  in.skip(2);
  head.database = take_name(in);
  head.table = take_name(in);
  return head;
}

uint32_t within(uint32_t number, uint32_t least, uint32_t most) {
  if (number < least || number > most) throw Malformed("a table map has a column of an impossible size");
  return number;
}

Column sized(ColumnType type, uint32_t size) { return {.type = type, .size = size}; }
Column with_length(ColumnType type, ByteReader& metadata) { return sized(type, within(metadata.u8(), 1, 4)); }
Column legacy(ColumnType type) { return {.type = type, .is_legacy = true}; }

Column compressed(Column column) {
  column.is_compressed = true;
  return column;
}

Column with_fraction(ColumnType type, ByteReader& metadata) {
  return {.type = type, .scale = static_cast<uint8_t>(within(metadata.u8(), 0, 6))};
}

// CHAR, BINARY, ENUM and SET share a type; two bits of the real one carry a length's high bits, inverted.
Column string_column(ByteReader& metadata) {
  const uint8_t real_type = metadata.u8();
  const uint8_t size = metadata.u8();
  switch (static_cast<FieldType>(real_type | 0x30)) {
    case FieldType::enumeration:
      return sized(ColumnType::enumeration, within(size, 1, 2));
    case FieldType::set:
      return sized(ColumnType::set, within(size, 1, 8));
    case FieldType::string:
      return sized(ColumnType::fixed_string, size + ((~real_type & 0x30U) << 4));
    default:
      throw Malformed("a table map has a string column of an unknown kind");
  }
}

Column take_column(FieldType type, ByteReader& metadata, const TableName& table) {
  switch (type) {
    case FieldType::int8:
      return sized(ColumnType::integer, 1);
    case FieldType::int16:
      return sized(ColumnType::integer, 2);
    case FieldType::int24:
      return sized(ColumnType::integer, 3);
    case FieldType::int32:
      return sized(ColumnType::integer, 4);
    case FieldType::int64:
      return sized(ColumnType::integer, 8);
    case FieldType::float32:
    case FieldType::float64:
      metadata.skip(1);
      return {.type = type == FieldType::float32 ? ColumnType::float32 : ColumnType::float64};
    case FieldType::decimal: {
      Column column{.type = ColumnType::decimal, .size = metadata.u8(), .scale = metadata.u8()};
      check_decimal(column.size, column.scale);
      return column;
    }
    case FieldType::bit: {
      const uint32_t odd_bits = metadata.u8();
      return sized(ColumnType::bit, within(odd_bits + (8 * metadata.u8()), 1, 64));
    }
    case FieldType::year:
      return {.type = ColumnType::year};
    case FieldType::date:
    case FieldType::new_date:
      return {.type = ColumnType::date};
    case FieldType::time:
      return legacy(ColumnType::time);
    case FieldType::datetime:
      return legacy(ColumnType::datetime);
    case FieldType::timestamp:
      return legacy(ColumnType::timestamp);
    case FieldType::time2:
      return with_fraction(ColumnType::time, metadata);
    case FieldType::datetime2:
      return with_fraction(ColumnType::datetime, metadata);
    case FieldType::timestamp2:
      return with_fraction(ColumnType::timestamp, metadata);
    case FieldType::varchar:
      return sized(ColumnType::var_string, metadata.u16());
    case FieldType::string:
      return string_column(metadata);
    case FieldType::blob:
      return with_length(ColumnType::blob, metadata);
    case FieldType::compressed_varchar:
      return compressed(sized(ColumnType::var_string, metadata.u16()));
    case FieldType::compressed_blob:
      return compressed(with_length(ColumnType::blob, metadata));
    case FieldType::json:
      return with_length(ColumnType::json, metadata);
    case FieldType::geometry:
      return with_length(ColumnType::geometry, metadata);
    case FieldType::vector:
      return with_length(ColumnType::vector, metadata);
    default:
      throw base::Fault(
          fmt::format("{} has a column of type {}, which is not known", table.text(), static_cast<int>(type)),
          "upgrade aftercommit, or leave the table out");
  }
}

}  // namespace

TableMapHead parse_table_map_head(std::string_view body) {
  ByteReader in(body);
  return take_head(in);
}

TableMap parse_table_map(std::string_view body, RowMetadata row_metadata) {
  constexpr size_t kMostColumns = 4096;  // the server's own limit
  ByteReader in(body);
  const TableMapHead head = take_head(in);
  TableMap map;
  map.table.name = {std::string(head.database), std::string(head.table)};

  const std::string_view types = in.packed_bytes();
  if (types.empty() || types.size() > kMostColumns) throw Malformed("a table map has no columns, or too many");
  ByteReader metadata(in.packed_bytes());
  const Bitmap nullable(in, types.size());
  for (size_t column = 0; column < types.size(); ++column) {
    map.table.columns.push_back(take_column(static_cast<FieldType>(types[column]), metadata, map.table.name));
    map.table.columns.back().nullable = nullable.low_first(column);
  }
  if (!metadata.empty()) throw Malformed("a table map describes more columns than it has");
  map.is_bare = row_metadata == RowMetadata::ignored;
  if (!map.is_bare) apply_optional_metadata(in.rest(), map);
  return map;
}

}  // namespace binlog
