#pragma once

#include <string>

#include "binlog/schema/catalog.h"
#include "binlog/wire/log_parser.h"

namespace binlog {

// The statement of an entry with Role::statement. It borrows the entry and `scratch`.
Statement read_statement(const LogEntry& entry, const LogParser& log, std::string& scratch);

}  // namespace binlog
