#pragma once

#include <cstdint>
#include <string_view>

#include "binlog/value/table.h"

namespace binlog {

// The start of a TABLE_MAP event: enough to tell whether anybody wants the table. The views borrow the body.
struct TableMapHead {
  uint64_t table_id = 0;
  std::string_view database;
  std::string_view table;
};

TableMapHead parse_table_map_head(std::string_view body);

struct TableMap {
  TableDef table;
  // Under binlog_row_metadata = MINIMAL this is false, and `table` lacks column names, labels and its key.
  bool named = false;
  bool is_bare = false;  // it lacks signs and character sets too
};

enum class RowMetadata : bool { ignored, read };
// Throws Malformed, or Fault for a column type that is not known.
TableMap parse_table_map(std::string_view body, RowMetadata row_metadata = RowMetadata::read);

}  // namespace binlog
