#pragma once

#include <string_view>

#include "connector/config/rule_config.h"
#include "connector/config/setting.h"
#include "sinks/sink.h"

namespace connector {

// Each reads one table of its kind, and throws ConfigError.
RuleConfig parse_event(const Setting& table, sinks::Options::Kind sink);
RuleConfig parse_changes(const Setting& table);

// A [[changes]] with no tables and no snapshot. `subject` says where `format` was written.
RuleConfig changes_rule(std::string_view format, std::string_view subject);

}  // namespace connector
