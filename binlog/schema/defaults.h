#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "binlog/schema/table_schema.h"
#include "binlog/sql/lexer.h"

namespace binlog {

// A column's DEFAULT as it is written, before the column's type applies.
struct DefaultLiteral {
  enum class Kind : uint8_t { none, text, number, bits, current_time };  // none: also NULL, and an expression

  Kind kind = Kind::none;
  std::string bytes;
};

// Takes what follows DEFAULT.
DefaultLiteral read_default(Lexer& sql);

// From COLUMN_DEFAULT and EXTRA of information_schema.COLUMNS.
DefaultLiteral listed_default(std::string_view text, std::string_view extra, ColumnType type, bool is_binary);

// Declaration::default_value, for a column whose other parts are settled.
std::optional<std::string> settle_default(const DefaultLiteral& literal, const SchemaColumn& column);

}  // namespace binlog
