#pragma once

#include "connector/config/rule_config.h"
#include "connector/config/setting.h"

namespace connector {

// Reads `exclude`, `replace` and `columns` into a [[changes]] that has its tables. Throws ConfigError.
void parse_hidden(const Setting& table, RuleConfig& rule);

}  // namespace connector
