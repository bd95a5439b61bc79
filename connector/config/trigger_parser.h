#pragma once

#include "connector/config/rule_config.h"
#include "connector/config/setting.h"

namespace connector {

// Reads `on`, `when`, `was` and `changed` into a rule that has all its other keys. Throws ConfigError.
void parse_trigger(const Setting& table, RuleConfig& rule);

// Whether the expression names `old.`. Throws ConfigError if the text is no expression.
bool names_old(const ExpressionText& expression);
// Whether a scanned row, which comes with no change, can fire the trigger.
bool can_scan(const Trigger& trigger);

// Reads `on`. Throws ConfigError.
Trigger::Operations parse_operations(const Setting& list);

}  // namespace connector
