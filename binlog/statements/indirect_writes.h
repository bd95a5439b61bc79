#pragma once

#include <functional>
#include <optional>
#include <string>

#include "binlog/client/session.h"
#include "binlog/statements/logged_objects.h"
#include "binlog/statements/server_objects.h"

namespace binlog {

// The log around the statement that is being judged.
struct StatementSearch {
  using Visitor = std::function<void(const Statement&)>;

  // From the oldest log up to that statement.
  std::function<void(const Visitor&)> read_before;
  // From that statement, or from where the last call ended if that is later, to the log's end.
  std::function<void(const Visitor&)> read_ahead;
};

// Tells whether a statement that was logged in place of its rows could have written a captured table through a
// trigger, a view or a stored function, as they were then. What the log has made is known from the log; of the rest,
// the server's word holds unless the log changes it later. One thread.
class IndirectWrites {
 public:
  struct Captured {
    std::function<bool(const TableName&)> table;
    std::function<bool(std::string_view)> in_database;  // whether a table of it could be
  };

  // `session` is called only when the server must be asked. What `session` and `log` throw passes through `reason`.
  IndirectWrites(std::function<Session&()> session, StatementSearch log, bool fold_case, Captured captured);

  // Takes every statement of the log, in order.
  void follow(const Statement& statement);
  // For a statement whose effect `is_dml`: how it could reach a captured table, or nothing if it cannot.
  std::optional<std::string> reason(const Statement& statement, const Effect& effect);

 private:
  class Walk;

  Program program_of(const Statement& statement, const Effect& effect) const;
  void read_ahead();
  void read_before();

  ServerObjects server_;
  StatementSearch log_;
  bool fold_case_;
  Captured captured_;
  LoggedObjects logged_;
  PendingChanges pending_;
  bool has_read_before_ = false;
};

}  // namespace binlog
