#pragma once

#include <chrono>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "binlog/schema/indexes.h"
#include "connector/writeback/key_list.h"

namespace connector {

// An index hint, or nothing for an empty name.
std::string force_index(std::string_view name);

// Locks the index entries that a change of a table's rows will touch, and waits for none if the server can skip it.
// It knows the indexes as they were when it was made. For one thread, and a session under READ COMMITTED. Calls throw
// as a Session does.
// `assigned` names the columns that the change sets; it is empty for a delete, or if any column may change.
class RowLocks {
 public:
  RowLocks(binlog::Session& session, binlog::TableName table);

  std::chrono::steady_clock::time_point read_at() const { return read_at_; }

  // Within a transaction. Returns the rows whose entries are now all ours.
  Rows take(binlog::Session& session, const KeyList& keys, const Rows& rows, std::span<const std::string> assigned);
  // Outside a transaction. Returns the rows that neither exist nor are being inserted.
  Rows absent(binlog::Session& session, const KeyList& keys, const Rows& rows) const;

  // The name of the unique index on the keys' columns; empty if there is none.
  std::string key_index(const KeyList& keys) const;
  // An ORDER BY, or nothing. A scan that waits for one of our new entries has locked the gaps before that entry, so
  // the later entries must go after it.
  std::string change_order(const KeyList& keys, std::span<const std::string> assigned) const;

 private:
  std::vector<const binlog::Index*> touched(const KeyList& keys, std::span<const std::string> assigned) const;
  bool finds_one_entry(binlog::Session& session, const KeyList& keys, const binlog::Index& index);
  std::string join(const KeyList& keys, const binlog::Index& index, const std::string& alias) const;

  binlog::TableName table_;
  std::chrono::steady_clock::time_point read_at_ = std::chrono::steady_clock::now();
  std::vector<binlog::Index> indexes_;
  std::vector<std::string> generated_;           // columns
  std::vector<std::string> stamped_;             // columns with ON UPDATE CURRENT_TIMESTAMP
  std::map<std::string, bool> finds_one_entry_;  // by index
  bool had_all_ = true;                          // of the rows that the last `take` asked for
};

}  // namespace connector
