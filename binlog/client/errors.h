#pragma once

#include <string_view>

#include "binlog/client/dialect.h"
#include "binlog/client/endpoint.h"

namespace binlog {

// MariaDB's numbers for errors that MySQL numbers otherwise.
inline constexpr unsigned kConnectionKilled = 1927;
inline constexpr unsigned kStatementTimeout = 1969;

// Throws an error of the server or of its client library: as an Outage if it is known to pass, as an SqlError if it is
// about the statement, and as a Rebuff otherwise.
[[noreturn]] void throw_error(const Endpoint& endpoint, const Dialect& dialect, unsigned code,
                              std::string_view sql_state, std::string_view message);

}  // namespace binlog
