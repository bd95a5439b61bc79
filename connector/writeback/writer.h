#pragma once

#include <map>
#include <span>
#include <stop_token>
#include <string>

#include "binlog/client/session.h"
#include "binlog/value/table.h"
#include "connector/config/config.h"
#include "connector/writeback/row_locks.h"
#include "connector/writeback/turns.h"

namespace connector {

// The only thing that writes to MySQL. It takes the locks of a change beforehand, without waiting, and passes over the
// rows whose locks it cannot have. MySQL has no such way to enter a gap that another transaction has locked, so there a
// call waits once, for a second. One thread. Calls throw as a Session does.
class Writer {
 public:
  struct Statement {
    std::string action;  // what follows UPDATE t SET; empty to delete
    std::string condition;
    std::vector<std::string> assigned;  // the columns that `action` sets; if empty, any may change
  };

  // Throws Fault if the server is a replica. Borrows `config`.
  Writer(const Config& config, const std::stop_token& stop);

  binlog::Session& session() { return session_; }
  // As it is on the writer; null if it is gone.
  binlog::TablePtr table(const binlog::TableName& name);
  // `table` then reads it again.
  void forget_table(const binlog::TableName& name) { tables_.erase(name); }

  // Changes the rows that have these keys and meet the condition. Returns the keys of those that were locked, or
  // did not get their turn; a row that does not exist is done. Takes a few statements for each 1,000 rows.
  std::vector<std::string> change(const binlog::TableName& table, std::span<const std::string> key_columns,
                                  std::span<const std::string> keys, const Statement& statement);
  // Throws if the account may not run the statement. Changes nothing.
  void rehearse(const binlog::TableName& table, const Statement& statement);

 private:
  RowLocks& locks_of(const binlog::TableName& table);
  // These take the rows that are done out of `pending`.
  void change_in_turns(const binlog::TableName& table, const KeyList& keys, const Statement& statement, Rows& pending);
  void change_one_row(const binlog::TableName& table, const KeyList& keys, size_t row, const Statement& statement,
                      Rows& pending);
  void refuse_timestamp_key(const binlog::TableName& name, std::span<const std::string> key_columns);
  void change_free_rows(const binlog::TableName& table, const KeyList& keys, const Rows& rows,
                        const Statement& statement, Rows& pending);

  const Config& config_;
  binlog::Session session_;
  std::string time_zone_;  // as it was last set
  std::map<binlog::TableName, binlog::TablePtr> tables_;
  std::map<binlog::TableName, RowLocks> locks_;
  std::map<binlog::TableName, Turns> turns_;
};

}  // namespace connector
