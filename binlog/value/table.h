#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "binlog/client/charset.h"
#include "binlog/value/declaration.h"
#include "binlog/wire/table_name.h"

namespace binlog {

// How a column is stored. With the binary character set, the three string types are BINARY, VARBINARY and BLOB.
enum class ColumnType : uint8_t {
  integer,
  float32,
  float64,
  decimal,
  bit,
  year,
  date,
  time,
  datetime,
  timestamp,
  fixed_string,
  var_string,
  blob,
  enumeration,
  set,
  json,
  geometry,
  vector,
};

struct Column {
  std::string name;
  ColumnType type = ColumnType::integer;
  bool nullable = true;
  bool is_unsigned = false;
  bool is_point = false;       // a geometry column declared POINT
  bool is_legacy = false;      // a time, datetime or timestamp stored as before MySQL 5.6.4
  bool is_compressed = false;  // in the log
  // integer, enumeration, set: the bytes of a value. bit: its bits. fixed_string, var_string: the most bytes.
  // blob, json, geometry, vector: the bytes of the length before a value. decimal: the precision.
  uint32_t size = 0;
  uint8_t scale = 0;  // digits after the point, of a decimal or of seconds
  Charset charset;
  std::vector<std::string> labels;  // of an ENUM or SET, in UTF-8
  bool lacks_collation = false;     // neither the log nor its DDL has told the `charset` of those labels
  Declaration declared;             // empty if the table map has names, and nobody has asked for more

  bool is_any(std::initializer_list<ColumnType> types) const;
  // Of text or of bytes.
  bool is_string() const { return is_any({ColumnType::fixed_string, ColumnType::var_string, ColumnType::blob}); }
};

// A table as it was when a row was written. Immutable once shared, so any thread may read it.
struct TableDef {
  TableName name;
  std::vector<Column> columns;
  // The primary key, or the unique key that the server uses in its place; empty if there is neither.
  std::vector<size_t> key;
  uint8_t hidden_columns = 0;  // in the log, so many BIGINTs that are no part of the table follow its columns
  // The primary key; or else a column that was declared UNIQUE; or else any unique key without NULLs, even on
  // prefixes. It is known when the columns' declarations are.
  std::vector<size_t> loose_key;
  bool is_listed = false;  // the server's catalogue has described the table, and not the log

  // Ignores letter case, as the server does.
  std::optional<size_t> find(std::string_view column) const;
  std::vector<std::string> key_names() const;
};

using TablePtr = std::shared_ptr<const TableDef>;

}  // namespace binlog
