#pragma once

#include <span>
#include <vector>

#include "binlog/schema/table_schema.h"
#include "connector/config/config.h"
#include "connector/rules/rule.h"

namespace connector {

// Whether any rule needs the rows of a table.
bool captures(const Config& config, const binlog::TableName& table, bool fold_case);

// The rules that match a table, in the config's order; they borrow `config`. Throws ConfigError if they do not fit it.
// What only keeps a rule from firing goes in `doubts`.
std::vector<Rule> compile_rules(const Config& config, const binlog::TableDef& table, bool fold_case,
                                std::vector<base::ConfigError>& doubts);

// See RuleSet::validate.
void validate_rules(const Config& config, std::span<const binlog::TablePtr> tables,
                    std::span<const binlog::SchemaChange> at_resume, bool fold_case);

}  // namespace connector
