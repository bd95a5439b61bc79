#pragma once

#include <vector>

#include "connector/config/config.h"
#include "connector/rules/compiled_rule.h"

namespace connector {

// Whether any rule needs the rows of a table.
bool captures(const Config& config, const binlog::TableName& table, bool fold_case);
// Whether that could be so for some table of a database.
bool captures_in(const Config& config, std::string_view database, bool fold_case);

// The first [[changes]] that matches a table; null if none does.
const RuleConfig* changes_rule_for(const Config& config, const binlog::TableName& table, bool fold_case);

// The rules that match a table, in the config's order; they borrow the config. Throws ConfigError if they do not fit
// it. What only keeps a rule from firing goes in `doubts`.
std::vector<CompiledRule> compile_rules(const Naming& naming, const Identities& identities,
                                        const binlog::TablePtr& table, std::vector<base::ConfigError>& doubts);

}  // namespace connector
