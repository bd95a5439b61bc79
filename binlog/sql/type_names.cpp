#include "binlog/sql/type_names.h"

#include <algorithm>
#include <optional>

namespace binlog {
namespace {

using enum ColumnType;

NamedType type_called(const Token& word) {
  if (word.is_any({"TINYINT", "INT1", "BOOL", "BOOLEAN"})) return {integer, 1};
  if (word.is_any({"SMALLINT", "INT2"})) return {integer, 2};
  if (word.is_any({"MEDIUMINT", "MIDDLEINT", "INT3"})) return {integer, 3};
  if (word.is_any({"INT", "INTEGER", "INT4"})) return {integer, 4};
  if (word.is_any({"BIGINT", "INT8", "SERIAL"})) return {integer, 8};
  if (word.is_any({"FLOAT", "FLOAT4"})) return {float32};
  if (word.is_any({"DOUBLE", "REAL", "FLOAT8"})) return {float64};
  if (word.is_any({"DECIMAL", "DEC", "NUMERIC", "FIXED"})) return {decimal};
  if (word.is("BIT")) return {bit};
  if (word.is_any({"YEAR", "SQL_TSI_YEAR"})) return {year};
  if (word.is("DATE")) return {date};
  if (word.is("TIME")) return {time};
  if (word.is("DATETIME")) return {datetime};
  if (word.is("TIMESTAMP")) return {timestamp};
  if (word.is_any({"CHAR", "CHARACTER", "NCHAR", "BINARY"})) return {fixed_string};
  if (word.is_any({"VARCHAR", "VARCHARACTER", "NVARCHAR", "VARBINARY"})) return {var_string};
  if (word.is_any({"TINYBLOB", "TINYTEXT"})) return {blob, 1};
  if (word.is_any({"BLOB", "TEXT"})) return {blob, 2};
  if (word.is_any({"MEDIUMBLOB", "MEDIUMTEXT", "LONG"})) return {blob, 3};
  if (word.is_any({"LONGBLOB", "LONGTEXT"})) return {blob, 4};
  if (word.is("ENUM")) return {enumeration};
  if (word.is("SET")) return {set};
  if (word.is("JSON")) return {json, 4};
  if (word.is("VECTOR")) return {vector, 4};
  if (word.is_any({"GEOMETRY", "POINT", "LINESTRING", "POLYGON", "MULTIPOINT", "MULTILINESTRING", "MULTIPOLYGON",
                   "GEOMETRYCOLLECTION", "GEOMCOLLECTION"})) {
    return {geometry, 4};
  }
  throw Unreadable();
}

// MariaDB's types that SELECT prints as text.
std::optional<NamedType> printed_type_called(const Token& word) {
  using enum Declaration::Spelling;
  const auto text = [](Declaration::Spelling spelling, uint32_t size) {
    return NamedType{fixed_string, 0, "ascii_general_ci", {.spelling = spelling, .size = size}};
  };
  if (word.is("UUID")) return text(uuid, 36);
  if (word.is("INET4")) return text(inet4, 15);
  return word.is("INET6") ? std::optional(text(inet6, 39)) : std::nullopt;
}

std::string_view charset_called(const Token& word) {
  if (word.is_any({"BINARY", "VARBINARY", "TINYBLOB", "BLOB", "MEDIUMBLOB", "LONGBLOB"})) return "binary";
  return word.is_any({"NATIONAL", "NCHAR", "NVARCHAR"}) ? "utf8mb3_general_ci" : "";
}

// `sql` is a copy, which stands after the type's name.
void read_declaration(Lexer sql, const Token& word, NamedType& named) {
  using enum Declaration::Spelling;
  constexpr uint32_t kFloatBits = 24;
  constexpr uint32_t kDefaultPrecision = 10;
  std::optional<uint32_t> first;
  std::optional<uint32_t> second;
  if (named.type == enumeration || named.type == set) return;
  if (sql.accept("(")) {
    first = sql.number();
    if (sql.accept(",")) second = sql.number();
    sql.accept(")");
  }
  Declaration& declared = named.declared;
  declared.is_point = word.is("POINT");
  declared.is_unsigned = word.is("SERIAL") || named.type == year;
  while (sql.peek().is_any({"SIGNED", "UNSIGNED", "ZEROFILL"})) declared.is_unsigned |= !sql.take().is("SIGNED");
  if (named.type == integer && named.size == 1 && first == 1 && !declared.is_unsigned) declared.spelling = tinyint1;
  if (word.is_any({"BOOL", "BOOLEAN"})) declared.spelling = boolean;
  if (word.is("REAL")) declared.spelling = real;
  if (named.type == float32 && second) declared.spelling = scaled_float;
  if (named.type == float32 && !second && first > kFloatBits) named.type = float64;
  if (named.type == decimal) declared.size = first.value_or(0) == 0 ? kDefaultPrecision : *first;
  if (named.type == bit || named.type == fixed_string || named.type == var_string) declared.size = first.value_or(1);
  if (second) declared.size = std::max(declared.size, *first);
  const bool has_seconds = named.type == ColumnType::time || named.type == datetime || named.type == timestamp;
  declared.scale = static_cast<uint8_t>((has_seconds ? first : second).value_or(0));
}

}  // namespace

NamedType read_type_name(Lexer& sql) {
  const Token first = sql.peek();
  sql.accept("NATIONAL");
  const Token word = sql.take();
  if (const auto printed = printed_type_called(word)) return *printed;
  NamedType named = type_called(word);
  named.charset = charset_called(first);
  if (named.type == fixed_string && sql.accept_any({"VARYING", "VARCHAR", "VARCHARACTER"})) named.type = var_string;
  if (word.is("LONG") && sql.accept("VARBINARY")) named.charset = "binary";
  sql.accept("PRECISION");
  read_declaration(sql, word, named);
  return named;
}

uint32_t schema_length(const NamedType& type, uint32_t declared) {
  constexpr uint32_t kTinyBlobBytes = 255;
  switch (type.type) {
    case integer:
      return type.size;
    case fixed_string:
    case var_string:
      return declared;
    case blob:
      return type.size == 1 ? kTinyBlobBytes : 0;
    default:
      return 0;
  }
}

}  // namespace binlog
