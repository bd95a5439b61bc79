#pragma once

#include <string>
#include <vector>

#include "binlog/value/table.h"
#include "connector/config/rule_config.h"

namespace connector {

// Holds all of a rule's mark_sent and resend against the table, and throws ConfigError for a missing column or an
// impossible value. Returns the columns that must be as they were sent for the mark to apply: without `from`, those
// that it sets.
std::vector<size_t> check_writeback(const RuleConfig& rule, const binlog::TableDef& table);

// The savepoint by which the log tells a name's own writes from the application's.
std::string own_savepoint(const std::string& name);

}  // namespace connector
