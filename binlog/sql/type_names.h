#pragma once

#include <cstdint>

#include "binlog/sql/lexer.h"
#include "binlog/value/table.h"

namespace binlog {

struct NamedType {
  ColumnType type;
  uint32_t size = 0;  // as Column::size, where the name alone decides it
};

// Takes the name of a column type, however many words it has. Throws Unreadable.
NamedType read_type_name(Lexer& sql);

// SchemaColumn::length, for a type whose declared length is `declared`.
uint32_t schema_length(NamedType type, uint32_t declared);

}  // namespace binlog
