#include "binlog/sql/type_names.h"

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

}  // namespace

NamedType read_type_name(Lexer& sql) {
  sql.accept("NATIONAL");
  const NamedType named = type_called(sql.take());
  if (named.type == fixed_string && sql.accept_any({"VARYING", "VARCHAR", "VARCHARACTER"})) return {var_string};
  return named;
}

uint32_t schema_length(NamedType type, uint32_t declared) {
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
