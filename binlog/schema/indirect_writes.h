#pragma once

#include <functional>
#include <optional>
#include <string>

#include "binlog/client/session.h"
#include "binlog/schema/catalog.h"

namespace binlog {

// Tells whether a statement that was logged in place of its rows could have written a captured table through a
// trigger, a view or a stored function. One thread.
class IndirectWrites {
 public:
  // `session` is called only when the server must be asked; what it throws passes through `reason`.
  IndirectWrites(std::function<Session&()> session, bool fold_case, std::function<bool(const TableName&)> captured);

  // For a statement whose effect `is_dml`: how it could reach a captured table, or nothing if it cannot.
  std::optional<std::string> reason(const Statement& statement, const Effect& effect);
  // Call after any DDL.
  void forget();

 private:
};

}  // namespace binlog
