#pragma once

#include <string>
#include <vector>

#include "connector/binding/rule_table.h"

namespace connector {

// Holds all of a rule's mark_sent and resend against the table, and throws ConfigError for a missing column or an
// impossible value. Returns the columns that must be as they were sent for the mark to apply: without `from`, those
// that it sets.
std::vector<size_t> check_writeback(const RuleTable& rule_table);

// These give each column the name that it has in the table. They throw ConfigError for a missing one.
MarkSent fit_to_table(MarkSent mark, const RuleTable& table);
Resend fit_to_table(Resend resend, const RuleTable& table);

// The savepoint by which the log tells a name's own writes from the application's.
std::string own_savepoint(const std::string& name);

}  // namespace connector
