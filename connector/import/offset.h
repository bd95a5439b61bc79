#pragma once

#include <stop_token>
#include <string>

namespace connector {

// The POS at which a stopped Debezium connector would go on. `place` is a file or a URL with what
// GET /connectors/NAME/offsets answers, and `server` the connector's topic.prefix. Throws ConfigError, Fault or Outage.
std::string import_offset(const std::string& place, const std::string& server, const std::stop_token& stop);

}  // namespace connector
