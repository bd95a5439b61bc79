#pragma once

#include <vector>

#include "connector/binding/rule_table.h"

namespace connector {

// The columns of a table's key that an event excludes, and sends nowhere else as they are. They stay out of its dead
// letters and errors. Throws ConfigError if the default `key` would carry one; an integer, which is seldom a secret,
// may be left out of a body and stay the key.
std::vector<size_t> hidden_key_columns(const RuleTable& table);

}  // namespace connector
