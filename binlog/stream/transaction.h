#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "base/spool.h"
#include "binlog/sql/statement.h"
#include "binlog/value/rows_reader.h"
#include "binlog/wire/position.h"

namespace binlog {

// The row events of one transaction's captured tables, in order. Its memory is bounded whatever their size.
class RowLog {
 public:
  struct Table {
    TablePtr definition;
    bool only_inserts = true;
  };

  explicit RowLog(const std::filesystem::path& spill_directory) : spool_(spill_directory) {}

  bool empty() const { return spool_.size() == 0; }
  // Each table once. Equal definitions are the same object from one transaction to the next.
  const std::vector<Table>& tables() const { return tables_; }

  // `log_offset` is where the event starts in its file.
  void append(const TablePtr& table, const Event& event, uint64_t log_offset);
  // A size to go back to when a savepoint is rolled back.
  uint64_t size() const { return spool_.size(); }
  void cut(uint64_t size) { spool_.resize(size); }
  void clear();
  // Makes it a copy of a log that is small enough to pass through memory.
  void assign(const RowLog& other);

  size_t memory() const { return spool_.memory(); }
  void spill() { spool_.spill(); }

 private:
  friend class ChangeCursor;

  std::vector<Table> tables_;
  base::Spool spool_;
};

// Where a change lies in its RowLog.
struct ChangeAddress {
  uint64_t event = 0;
  uint32_t offset = 0;
};

// One row's insert (no `before`), update, or delete (no `after`).
struct Change {
  size_t table = 0;  // an index into RowLog::tables()
  Row before;
  Row after;
  ChangeAddress address;
  uint64_t log_offset = 0;    // of its event
  uint32_t row_in_event = 0;  // counted from the event's start, or from a `seek`
};

// Reads the changes of a RowLog; several may read one log. Keep it for the next transaction, as it keeps its buffers.
class ChangeCursor {
 public:
  // Starts at the first change. The log must stay as it is while it is read.
  void open(const RowLog& log);
  // Null at the end. The change and its rows last until the next call. Throws Malformed.
  const Change* next();
  // Makes `next` go on with that change.
  void seek(ChangeAddress address);

 private:
  void load(uint64_t event);

  const RowLog* log_ = nullptr;
  RowsReader rows_;
  Change change_;
  std::string buffer_;
  bool loaded_ = false;
  uint64_t next_event_ = 0;
  uint32_t next_row_ = 0;
};

// A committed transaction, less what it did to tables that nobody asked for.
struct Transaction {
  explicit Transaction(const std::filesystem::path& spill_directory) : rows(spill_directory) {}

  Commit commit;  // for two-phase XA, that of the XA COMMIT
  RowLog rows;
  std::string ddl;                      // its statement, if that creates a table or is not DML
  Effect effect;                        // of that statement, on any table
  std::vector<std::string> savepoints;  // the names that it set, if it has rows
};

}  // namespace binlog
