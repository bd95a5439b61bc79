#pragma once

#include <optional>
#include <string>

#include "binlog/scan/index_handler.h"
#include "binlog/scan/pace.h"
#include "binlog/scan/table_reader.h"

namespace binlog {

struct ScanFilter {
  std::string condition;              // SQL; empty for all rows
  std::string time_zone = "DEFAULT";  // SQL; what NOW() is in the condition
  // Leaves the server to find the matching rows by any index, which may take most of a minute.
  bool selective = false;
};

// Reads a table in the order of its key's index, a bounded piece at a time, and takes no locks. One thread.
class TableScan {
 public:
  // Borrows `session`, which is prepared for selection and in no transaction. `indexes` are the table's.
  // Throws Fault if the table has no key, and as Session does.
  TableScan(Session& session, TablePtr table, std::vector<Index> indexes, ScanFilter filter, Pace pace = Pace());

  // The session must be in the `scan_time_zone`. Throws CursorLost, Fault for a damaged cursor, and as Session does.
  Chunk read(const ScanCursor& cursor);

 private:
  enum class Method : uint8_t {
    range,    // SELECT walks the index
    handler,  // HANDLER does
    sort,     // neither can, so each query reads the whole table
    search,   // the server chooses an index for the condition
  };

  // Each fills `chunk` with the rows after its cursor that meet `condition`, and moves the cursor.
  void select(Chunk& chunk, const std::string& condition);
  void walk(Chunk& chunk, const std::string& condition);
  void walk_and_fetch(Chunk& chunk, const std::string& condition);
  // The whole rows of those keys that meet the condition. Throws Fault if the server does not find every key.
  RowSet fetch(const RowSet& keys, const std::string& condition);

  std::string where(const ScanKey& after, const ScanKey& last) const;
  std::string hints() const;
  ScanKey key_at(const std::string& clauses);
  ScanKey last_key();

  Session& session_;
  TablePtr table_;
  ScanFilter filter_;
  KeyIndex index_;
  KeySql sql_;
  Method method_ = Method::range;
  std::optional<IndexHandler> handler_;
  Pace pace_;
};

// SQL for the time zone in which a table is scanned: `configured`, or UTC if the key has a TIMESTAMP.
std::string scan_time_zone(const TableDef& table, const std::string& configured);

// For a table that has no key to be scanned by.
base::Fault keyless_fault(const TableName& table);

}  // namespace binlog
