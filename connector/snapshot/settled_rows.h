#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/spill_map.h"
#include "binlog/stream/transaction.h"

namespace connector {

// The rows that an event's snapshot must pass over, by their current keys. It follows a table through renames, and
// through changes of which columns are its key. Memory is bounded. One thread at a time.
//
// Transactions are numbered from 1. All the changes of one count as made at once, so that two rows can swap keys.
class SettledRows {
 public:
  explicit SettledRows(const std::filesystem::path& spill_directory) : states_(spill_directory) {}

  // Call these before the rows of a table are asked about or changed.
  void note_key(size_t scan, const binlog::TableName& table, const std::vector<std::string>& columns);
  void follow_renames(const binlog::Effect& effect);

  // Whether an update gives a row another key, under any choice of key that the table has had.
  bool is_move(size_t scan, const binlog::Row& before, const binlog::Row& after);
  bool was_settled_before(size_t scan, const binlog::Row& row, uint64_t transaction);
  void settle(size_t scan, const binlog::Row& row, uint64_t transaction);
  // The row has left this key.
  void vacate(size_t scan, const binlog::Row& row, uint64_t transaction);

  // Whether a row that was selected after a transaction is settled by now, or has left its key since.
  bool excludes(size_t scan, const binlog::Row& row, uint64_t selected_after);

 private:
  struct State {
    uint64_t transaction : 61 = 0;  // the last that changed it
    uint64_t was_settled : 1 = 0;   // before that transaction
    uint64_t is_settled : 1 = 0;
    uint64_t unused : 1 = 0;
  };
  struct Table {
    uint64_t number = 0;
    std::vector<std::vector<std::string>> keys;
    // The columns of each of `keys` in one definition; none for a key that has lost one.
    const binlog::TableDef* resolved_for = nullptr;
    std::vector<std::vector<size_t>> columns;
  };

  Table& table_of(size_t scan, const binlog::Row& row);
  base::Hash hash(const Table& table, size_t key, const binlog::Row& row);
  template <typename Test>
  bool any_state(size_t scan, const binlog::Row& row, const Test& test);
  void set(size_t scan, const binlog::Row& row, uint64_t transaction, bool settled);

  base::SpillMap states_;
  bool empty_ = true;
  std::map<binlog::TableName, std::map<size_t, Table>> tables_;  // by name, and then by scan
  uint64_t next_number_ = 0;
  std::string text_;
  std::string scratch_;
};

}  // namespace connector
