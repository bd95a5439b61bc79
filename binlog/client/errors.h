#pragma once

#include <string_view>

#include "binlog/client/endpoint.h"

namespace binlog {

// Throws an error of the server or of its client library: as an Outage if it is known to pass, as an SqlError if it is
// about the statement, and as a Rebuff otherwise.
[[noreturn]] void throw_error(const Endpoint& endpoint, unsigned code, std::string_view sql_state,
                              std::string_view message);

}  // namespace binlog
