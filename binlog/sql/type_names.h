#pragma once

#include <cstdint>

#include "binlog/sql/lexer.h"
#include "binlog/value/table.h"

namespace binlog {

struct NamedType {
  ColumnType type;
  uint32_t size = 0;         // as Column::size, where the name alone decides it
  std::string_view charset;  // where the name decides it, as BLOB and NCHAR do
  Declaration declared;      // without its default
};

// Takes the name of a column type, however many words it has, and looks at its arguments and its sign.
// Throws Unreadable.
NamedType read_type_name(Lexer& sql);

// SchemaColumn::length, for a type whose declared length is `declared`.
uint32_t schema_length(const NamedType& type, uint32_t declared);

}  // namespace binlog
