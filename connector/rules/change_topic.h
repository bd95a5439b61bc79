#pragma once

#include <string>
#include <utility>
#include <vector>

#include "connector/config/config.h"

namespace connector {

struct ChangeTopic {
  std::string name;  // with the prefix
  // Equal for two tables only if the config gives them one topic on purpose.
  std::string intent;
  // What the names of its schemas start with.
  std::string key_schema;
  std::string row_schema;
  std::string envelope_schema;
  std::vector<std::pair<std::string, std::string>> key_fields;  // that routes add, with their values
};

// Where a [[changes]] sends a table. Throws ConfigError.
ChangeTopic change_topic(const Config& config, const RuleConfig& rule, const binlog::TableName& table, bool fold_case);

}  // namespace connector
