#pragma once

#include <string>
#include <vector>

#include "connector/config/rule_config.h"
#include "connector/config/setting.h"

// These throw ConfigError.
namespace connector {

// Adds the keys that `parse_encoding` reads for a rule of that kind.
std::vector<std::string> with_encoding_keys(std::vector<std::string> keys, RuleConfig::Kind kind);

// The rule must have its body already. Reads the transforms of a [[changes]] too.
void parse_encoding(const Setting& table, RuleConfig& rule);

}  // namespace connector
