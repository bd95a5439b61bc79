#pragma once

#include <string>
#include <utility>
#include <vector>

#include "connector/config/config.h"

namespace connector {

// The headers by which Debezium names the connector and its run; none unless the rule asks for them.
std::vector<std::pair<std::string, std::string>> context_headers(const Config& config, const RuleConfig& rule);

}  // namespace connector
