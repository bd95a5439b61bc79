#pragma once

#include "connector/config/rule_config.h"
#include "connector/config/setting.h"

namespace connector {

// Reads `fields`, `payload`, `tombstone`, `exclude` and `include` of a rule whose tables are known. Throws ConfigError.
void parse_body(const Setting& table, RuleConfig& rule);

// One value of `fields`, or of `replace`.
Field parse_field(const Setting& setting);

}  // namespace connector
