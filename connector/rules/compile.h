#pragma once

#include <span>
#include <vector>

#include "binlog/schema/table_schema.h"
#include "connector/config/config.h"
#include "connector/rules/compiled_rule.h"

namespace connector {

// Whether any rule needs the rows of a table.
bool captures(const Config& config, const binlog::TableName& table, bool fold_case);
// Whether that could be so for some table of a database.
bool captures_in(const Config& config, std::string_view database, bool fold_case);

// The first [[changes]] that matches a table; null if none does.
const RuleConfig* changes_rule_for(const Config& config, const binlog::TableName& table, bool fold_case);

// The rules that match a table, in the config's order; they borrow `config`. Throws ConfigError if they do not fit it.
// What only keeps a rule from firing goes in `doubts`.
std::vector<CompiledRule> compile_rules(const Config& config, const Identities& identities,
                                        const std::shared_ptr<const Aliases>& aliases, const binlog::TablePtr& table,
                                        bool fold_case, std::vector<base::ConfigError>& doubts);

// Whether each excluded column is in the `tables` that its exclusion is about, and there are some.
bool exclusions_fit(const Config& config, std::span<const binlog::TablePtr> tables, const Aliases& aliases,
                    bool fold_case);

// Holds the rules against the captured tables as they are now. Throws ConfigError, with the line, for a missing
// column, and warns of a pattern that matches no table. `at_resume` has the tables as they were where reading will
// start: one that has since lost a column is left to the renderer, as its older rows still need the older rule.
void validate_rules(const Config& config, std::span<const binlog::TablePtr> tables,
                    std::span<const binlog::SchemaChange> at_resume, const Aliases& aliases, bool fold_case);

}  // namespace connector
