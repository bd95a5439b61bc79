#pragma once

#include <vector>

#include "connector/config/rule_config.h"

namespace connector {

// The columns and expressions that an event or an outbox names in its body, its headers and its other templates.
// Those of `exchange` are left out, as only some sinks send them.
std::vector<ColumnName> message_values(const RuleConfig& rule);

}  // namespace connector
