#pragma once

#include <optional>

#include "binlog/scan/key_order.h"
#include "binlog/scan/key_sql.h"
#include "binlog/value/row_set.h"

namespace binlog {

// Walks an index with HANDLER statements. SELECT cannot: it takes no order from an index with a prefix, and makes no
// range of the members of an ENUM or SET. Borrows a session that is prepared for selection, and holds no lock between
// calls. One thread. Calls throw as Session does.
class IndexHandler {
 public:
  // Null if HANDLER would not show the table's keys exactly and in order. `in_utc` tells the session's time zone.
  static std::optional<IndexHandler> open(Session& session, const TablePtr& table, const KeyIndex& index, bool in_utc);

  // Whether `read` gives whole rows. If not, the cells outside the key are NULL.
  bool has_whole_rows() const { return whole_rows_; }

  // Selected rows, from the start if `after` has no literals. It drops those past `most_bytes`. `bytes` counts the
  // rows that it keeps, as the server sent them.
  RowSet read(const std::vector<std::string>& after, size_t most_rows, size_t most_bytes, size_t& bytes);
  // Empty if there are no rows.
  ScanKey last_key();

  // Clauses for select_rows, with `kFetchHint`, that give in order those of the rows that meet a condition.
  std::string fetch_clauses(const RowSet& rows, const std::string& condition) const;
  static constexpr std::string_view kFetchHint = "JOIN_PREFIX(aftercommit_keys)";

 private:
  IndexHandler(Session& session, TablePtr table, KeyIndex index)
      : session_(&session), table_(std::move(table)), index_(std::move(index)) {}

  RowSet run(std::string_view how, size_t most_bytes, size_t& bytes);

  Session* session_;
  TablePtr table_;
  KeyIndex index_;
  std::vector<std::optional<size_t>> columns_;  // for each cell that the server sends, its column if it is wanted
  bool whole_rows_ = false;
};

}  // namespace binlog
