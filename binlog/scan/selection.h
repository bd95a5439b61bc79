#pragma once

#include <limits>
#include <string_view>

#include "binlog/client/session.h"
#include "binlog/value/row_set.h"

namespace binlog {

// An optimiser hint under which the server ends a query before a Session gives up on it and leaves it running.
inline constexpr std::string_view kWithinPatience = "MAX_EXECUTION_TIME(50000)";
static_assert(Session::kPatience > std::chrono::seconds(50));

// Readies a session for select_rows: text arrives unconverted, and a lock is not waited for long.
void prepare_for_selection(Session& session);

// The rows of one SELECT, with the values that they have in the log. `clauses` follows the table's name.
// Once the set has over `most_bytes`, the rest are dropped.
RowSet select_rows(Session& session, const TablePtr& table, std::string_view clauses,
                   size_t most_bytes = std::numeric_limits<size_t>::max(), std::string_view hints = kWithinPatience);

}  // namespace binlog
