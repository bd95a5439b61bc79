#pragma once

#include <optional>
#include <string>
#include <vector>

#include "binlog/scan/selection.h"

namespace binlog {

// The cells of a row's key, as they were selected. Only the server compares keys, since it goes by collations.
using ScanKey = std::vector<std::string>;

ScanKey scan_key(const Row& row);

// How far the scan of a table has got; it is all that is needed to go on.
struct ScanCursor {
  std::vector<std::string> key_columns;
  ScanKey after;  // empty at the start
  ScanKey last;   // the highest key when the scan began, so that it ends however fast the table grows

  bool operator==(const ScanCursor&) const = default;
};

struct ScanFilter {
  std::string condition;              // SQL; empty for all rows
  std::string time_zone = "DEFAULT";  // SQL; what NOW() is in the condition
  // Leaves the server to find the matching rows by any index, however long that takes.
  bool selective = false;
};

struct Chunk {
  Selection rows;
  std::optional<ScanKey> end;  // the next chunk starts after this; empty if there is none
};

// Reads a table in the order of its key, a bounded piece at a time, and takes no locks. One thread.
class TableScan {
 public:
  // Borrows `session`, which is prepared for Selection.
  // Throws Fault if the table has no key.
  TableScan(Session& session, TablePtr table, ScanFilter filter);

  // Starts the cursor afresh if it is new, or if the table's key has changed since. Throws as Session does.
  Chunk read(ScanCursor& cursor);

 private:
  ScanKey key_at(std::string_view clauses);
  // `operation` is > or <=.
  std::string compare_key(std::string_view operation, const ScanKey& key) const;

  Session& session_;
  TablePtr table_;
  ScanFilter filter_;
  size_t rows_per_chunk_;
};

// For a table that has no key to be scanned by.
base::Fault keyless_fault(const TableName& table);

// What the server guesses, for a progress bar.
uint64_t estimated_rows(Session& session, const TableName& table);

}  // namespace binlog
