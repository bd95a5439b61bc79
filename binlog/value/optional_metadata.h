#pragma once

#include <string_view>

#include "binlog/value/table_map.h"

namespace binlog {

// Reads the end of a table map into columns that already have their types: signs, character sets and geometry types,
// and under binlog_row_metadata = FULL names, labels and the key. Throws Malformed, or Fault if what values depend on
// is missing.
void apply_optional_metadata(std::string_view bytes, TableMap& map);

}  // namespace binlog
