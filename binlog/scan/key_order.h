#pragma once

#include <string>
#include <vector>

#include "binlog/client/session.h"
#include "binlog/scan/cursor.h"
#include "binlog/schema/indexes.h"

namespace binlog {

// The index of a table's key.
struct KeyIndex {
  std::string name;
  bool ordered = true;  // not a hash
  std::vector<KeyColumn> order;
};

// Throws `definition_changed` if none of the indexes is the key of `table`.
KeyIndex find_key_index(const TableDef& table, std::vector<Index> indexes);

// DDL has overtaken a definition. It counts as `contended`.
SqlError definition_changed(const TableName& table);

// The ranges of a cursor that have rows, with the types of format 1 filled in.
// Throws CursorLost if the values that one went by cannot be had from `table`, and Fault if the cursor is damaged.
std::vector<KeyRange> scanned_ranges(const ScanCursor& cursor, const TableDef& table);

// A cursor that has scanned the same rows, and goes on in `order`. Throws as scanned_ranges does.
ScanCursor continued_in(const std::vector<KeyColumn>& order, const ScanCursor& cursor, const TableDef& table);

base::Fault damaged_cursor(const TableName& table);

inline bool is_string(ColumnType type) {
  return type == ColumnType::fixed_string || type == ColumnType::var_string || type == ColumnType::blob;
}

// Whether the members of an ENUM or SET still have the numbers that they had.
bool keeps_numbers(const std::vector<std::string>& old_labels, const std::vector<std::string>& labels);

}  // namespace binlog
