#pragma once

#include <string>

#include "connector/config/config.h"

namespace connector {

struct ChangeTopic {
  std::string name;  // with the prefix
  // Equal for two tables only if the config gives them one topic on purpose.
  std::string intent;
};

// Where a [[changes]] sends a table. Throws ConfigError.
ChangeTopic change_topic(const Config& config, const RuleConfig& rule, const binlog::TableName& table, bool fold_case);

}  // namespace connector
