#pragma once

#include <span>

#include "binlog/value/table.h"
#include "connector/config/config.h"
#include "connector/setup/finding.h"

namespace connector {

// Warns of each pattern of the rule that sends tables with few columns in common as if they were shards of one.
// `tables` are those that the rule matches.
void check_strays(const Config& config, const RuleConfig& rule, std::span<const binlog::TablePtr> tables,
                  bool fold_case, const Reporter& report);

}  // namespace connector
