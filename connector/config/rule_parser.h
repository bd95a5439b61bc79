#pragma once

#include <string_view>

#include "connector/config/rule_config.h"
#include "connector/config/setting.h"
#include "sinks/driver.h"

namespace connector {

// What a rule needs to know of the rest of its config.
struct RuleContext {
  const sinks::Driver& sink;
  Setting password;  // for a MySQL URL that has none
};

// These throw ConfigError.

// An [[event]] or an [[outbox]].
RuleConfig parse_event(const Setting& table, RuleConfig::Kind kind, const RuleContext& context);
RuleConfig parse_changes(const Setting& table, const RuleContext& context);
// A [[changes]] with no tables and no snapshot. `subject` says where `format` was written.
RuleConfig changes_rule(std::string_view format, std::string_view subject);

}  // namespace connector
