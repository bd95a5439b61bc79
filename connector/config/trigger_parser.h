#pragma once

#include "connector/config/rule_config.h"
#include "connector/config/setting.h"

namespace connector {

// Reads `on`, `when`, `was` and `changed` into a rule that has all its other keys. Throws ConfigError.
void parse_trigger(const Setting& table, RuleConfig& rule);

}  // namespace connector
