#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "binlog/value/row.h"

namespace binlog {

// The cells of a row's key, as they were selected. Only the server compares keys, since it goes by collations.
using ScanKey = std::vector<std::string>;

// For a row that was selected.
inline ScanKey scan_key(const Row& row) {
  ScanKey key;
  for (const size_t column : row.table().key) key.emplace_back(row.cell(column));
  return key;
}

// All that decides how one column of a key sorts. Checkpoints store it, and others may be able to write to the broker,
// so no part of it is trusted as SQL.
struct KeyColumn {
  std::string name;
  // Empty in a cursor of checkpoint format 1, which went by whole values, ascending, under the column's type of the
  // day.
  std::optional<ColumnType> type;
  uint32_t collation = 0;           // the server's id, for a string; 63 is `binary`
  std::vector<std::string> labels;  // of an ENUM or SET, which sort by their numbers
  uint32_t prefix = 0;              // the index has only this many characters; 0 for all
  bool descending = false;

  bool operator==(const KeyColumn&) const = default;
};

// The rows whose keys are at most `after` in one order.
struct KeyRange {
  std::vector<KeyColumn> order;
  ScanKey after;  // empty for no rows

  bool operator==(const KeyRange&) const = default;
};

// How far the scan of a table has got; it is all that is needed to go on. A new one stands at the table's start.
struct ScanCursor {
  KeyRange scanned;
  ScanKey last;  // the last key when this order was taken up, so that the scan ends however fast the table grows
  // What was scanned before DDL gave the table another key, or its key another order.
  std::vector<KeyRange> earlier;

  bool operator==(const ScanCursor&) const = default;
};

}  // namespace binlog
