#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "base/error.h"
#include "binlog/scan/cursor.h"
#include "binlog/value/row_set.h"
#include "binlog/wire/position.h"

namespace binlog {

// The next rows of a scan, in the scan's order.
struct Chunk {
  RowSet rows;
  // After the chunk. With `scanned.after` set to the scan_key of one of the rows, it stands after that row.
  ScanCursor cursor;
  bool more = false;  // a chunk can have no rows and still not be the last
};

// The table no longer has a column that a cursor went by, so the rows that were scanned cannot be told from the rest.
class CursorLost : public base::Fault {
 public:
  using Fault::Fault;
};

// Reads committed rows from the source, and takes no locks. One thread at a time.
// Calls throw Outage if the server is away, and SqlError if it refuses: `contended` if a lock was in the way.
class TableReader {
 public:
  // The rows whose `columns` equal one of several lists of values.
  struct Lookup {
    TablePtr table;
    std::vector<size_t> columns;
    std::vector<std::string> literals;  // SQL, one list after another
    size_t most_rows = 0;
    size_t most_bytes = 0;  // as RowSet::bytes counts them
  };

  struct Description {
    TablePtr table;
    uint64_t estimated_rows = 0;  // the server's guess, for a progress bar
  };

  virtual ~TableReader() = default;

  // Those that the account can see.
  virtual std::vector<TableName> list_tables() = 0;
  // As the table is now; null if there is none, or it is hidden.
  virtual TablePtr definition(const TableName& table) = 0;
  // Whether the account lacks the grant to tell that the table exists, or to read it.
  virtual bool is_hidden(const TableName& table) = 0;
  // As `definition`, for tables that are about to be scanned, in a few queries however many they are.
  virtual std::map<TableName, Description> describe(std::span<const TableName> tables) = 0;
  // The log has every transaction that any earlier read could see before this place.
  virtual FilePosition log_end() = 0;

  // Takes about a second at most, however few rows meet the SQL `condition`, which is empty for all rows.
  // Throws CursorLost, and Fault if the table has no key.
  virtual Chunk read_chunk(const TablePtr& table, const std::string& condition, const ScanCursor& cursor) = 0;

  // For updates from the log, whether the scan has yet to pass `before[i]`, and `after[i]` meets the condition.
  // It goes by those values alone, and reads no table. Throws CursorLost.
  virtual std::vector<bool> awaits_scan(const RowSet& before, const RowSet& after, const std::string& condition,
                                        const ScanCursor& cursor) = 0;

  // Rows that are equal in the lookup's columns come in the order of the table's key. It ends early once it has
  // `most_rows` rows or over `most_bytes`.
  virtual RowSet find(const Lookup& lookup) = 0;
};

}  // namespace binlog
