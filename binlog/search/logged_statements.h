#pragma once

#include <functional>
#include <string>

#include "binlog/client/source.h"
#include "binlog/schema/catalog.h"
#include "binlog/wire/log_parser.h"

namespace binlog {

// The statement of an entry with Role::statement. It borrows the entry and `scratch`.
Statement read_statement(const LogEntry& entry, const LogParser& log, std::string& scratch);

// Hands over each statement from the oldest log up to `at`, reading on a connection of its own.
void visit_older_statements(Source& source, const FilePosition& at, const std::function<void(const Statement&)>& visit);

}  // namespace binlog
