#include "binlog/value/row.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <utility>

#include "base/json.h"
#include "base/utf8.h"
#include "binlog/value/decimal.h"
#include "binlog/value/json_text.h"
#include "binlog/value/temporal.h"
#include "binlog/wire/bytes.h"

namespace binlog {
namespace {

Value string_value(const Column& column, std::string_view cell, std::string& scratch) {
  if (!column.charset.is_binary()) return Text{column.charset.to_utf8(cell, scratch)};
  if (column.type != ColumnType::fixed_string || cell.size() >= column.size) return Bytes{cell};
  // The log drops a BINARY's trailing zeros.
  scratch = cell;
  scratch.resize(column.size);
  return Bytes{scratch};
}

[[noreturn]] void unknown_label(const Column& column) {
  throw Malformed("column `" + column.name + "` holds a member that it does not declare");
}

// Members count from 1; 0 is what the server stores for an invalid one.
Text enum_value(const Column& column, uint64_t index) {
  if (index > column.labels.size()) unknown_label(column);
  return {index == 0 ? std::string_view("") : column.labels[index - 1]};
}

Text set_value(const Column& column, uint64_t mask, std::string& scratch) {
  if (std::cmp_greater(std::bit_width(mask), column.labels.size())) unknown_label(column);
  scratch.clear();
  for (; mask != 0; mask &= mask - 1) {
    if (!scratch.empty()) scratch += ',';
    scratch += column.labels[std::countr_zero(mask)];
  }
  return {scratch};
}

Geometry geometry_value(std::string_view cell) {
  // A NOT NULL column that was added to existing rows is empty in them.
  if (cell.empty()) return {0, cell};
  ByteReader in(cell);
  return {in.u32(), in.rest()};
}

Vector vector_value(std::string_view cell) {
  if (cell.size() % sizeof(float) != 0) throw Malformed("a VECTOR ends inside a number");
  return {cell};
}

template <typename Float>
Float finite(Float number) {
  if (!std::isfinite(number)) throw Malformed("a floating-point value is not finite");
  return number;
}

// A width that is known at compile time is one load.
uint64_t integer_bits(ByteReader& in, uint32_t size) {
  if (size == 8) return in.u64();
  if (size == 4) return in.u32();
  return size == 1 ? in.u8() : in.little_endian(size);
}

Value logged_value(const Column& column, std::string_view cell, std::string& scratch) {
  ByteReader in(cell);
  switch (column.type) {
    case ColumnType::integer: {
      const uint64_t bits = integer_bits(in, column.size);
      if (column.is_unsigned) return bits;
      const uint32_t unused = 64 - (8 * column.size);
      return static_cast<int64_t>(bits << unused) >> unused;
    }
    case ColumnType::float32:
      return finite(std::bit_cast<float>(in.u32()));
    case ColumnType::float64:
      return finite(std::bit_cast<double>(in.u64()));
    case ColumnType::decimal:
      scratch.clear();
      append_decimal(scratch, cell, column.size, column.scale);
      return Decimal{scratch};
    case ColumnType::bit:
      return in.big_endian(cell.size());
    case ColumnType::year: {
      const uint64_t year = in.u8();
      return year == 0 ? year : 1900 + year;
    }
    case ColumnType::date:
      return decode_date(cell);
    case ColumnType::time:
      return decode_time(column, cell);
    case ColumnType::datetime:
      return decode_datetime(column, cell);
    case ColumnType::timestamp:
      return decode_timestamp(column, cell);
    case ColumnType::fixed_string:
    case ColumnType::var_string:
    case ColumnType::blob:
      return string_value(column, cell, scratch);
    case ColumnType::enumeration:
      return enum_value(column, in.little_endian(column.size));
    case ColumnType::set:
      return set_value(column, in.little_endian(column.size), scratch);
    case ColumnType::json:
      scratch.clear();
      append_json_text(scratch, cell);
      base::repair_utf8(scratch);
      return Json{scratch};
    case ColumnType::geometry:
      return geometry_value(cell);
    case ColumnType::vector:
      return vector_value(cell);
  }
  __builtin_unreachable();
}

template <typename Number>
Number parse_number(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) throw Malformed("a selected number is unreadable");
  return number;
}

std::string_view without_zerofill(std::string_view decimal) {
  while (decimal.size() > 1 && decimal[0] == '0' && decimal[1] != '.') decimal.remove_prefix(1);
  return decimal;
}

// MySQL 5.7 leaves some control characters in strings as they are. No server puts one between tokens.
Json selected_json(std::string_view cell, std::string& scratch) {
  const auto is_control = [](unsigned char byte) { return byte < ' '; };
  if (std::ranges::none_of(cell, is_control)) return {Charset().to_utf8(cell, scratch)};
  scratch.clear();
  for (const char byte : cell) is_control(byte) ? base::append_json_escape(scratch, byte) : scratch.push_back(byte);
  base::repair_utf8(scratch);
  return {scratch};
}

Value selected_value(const Column& column, std::string_view cell, std::string& scratch) {
  switch (column.type) {
    case ColumnType::integer:
      if (!column.is_unsigned) return parse_number<int64_t>(cell);
      [[fallthrough]];
    case ColumnType::bit:
    case ColumnType::year:
      return parse_number<uint64_t>(cell);
    case ColumnType::float32:
      return finite(static_cast<float>(parse_number<double>(cell)));
    case ColumnType::float64:
      return finite(parse_number<double>(cell));
    case ColumnType::decimal:
      return Decimal{without_zerofill(cell)};
    case ColumnType::date:
      return parse_date(cell);
    case ColumnType::time:
      return parse_time(cell);
    case ColumnType::datetime:
      return parse_datetime(cell);
    case ColumnType::timestamp:
      return parse_timestamp(cell);
    case ColumnType::enumeration:
      return enum_value(column, parse_number<uint64_t>(cell));
    case ColumnType::set:
      return set_value(column, parse_number<uint64_t>(cell), scratch);
    case ColumnType::json:
      return selected_json(cell, scratch);
    default:
      // The server sends strings, geometries and vectors as it logs them.
      return logged_value(column, cell, scratch);
  }
}

}  // namespace

Value Row::value(size_t column, std::string& scratch) const {
  if (is_null(column)) return Null{};
  const Column& definition = table_->columns[column];
  return origin_ == Origin::log ? logged_value(definition, cells_[column], scratch)
                                : selected_value(definition, cells_[column], scratch);
}

std::string select_expression(const Column& column, std::string_view quoted_name) {
  std::string name(quoted_name);
  switch (column.type) {
    case ColumnType::float32:
    case ColumnType::float64:
      // The server prints a FLOAT with six digits, and rounds to a declared scale; a product keeps every bit.
      return name + " * 1e0";
    case ColumnType::bit:
    case ColumnType::enumeration:
    case ColumnType::set:
      return "CAST(" + name + " AS UNSIGNED)";
    case ColumnType::timestamp:
      // The stored number, whatever the session's zone is. CAST ... AT TIME ZONE would lose the fraction.
      return "UNIX_TIMESTAMP(" + name + ")";
    default:
      return name;
  }
}

}  // namespace binlog
