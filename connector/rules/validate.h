#pragma once

#include <span>

#include "binlog/schema/table_schema.h"
#include "connector/binding/rule_table.h"

namespace connector {

// Whether each hidden column is in the `tables` that its exclusion or mask is about, and there are some.
bool exclusions_fit(const Naming& naming, std::span<const binlog::TablePtr> tables);

// Whether one of the `tables` lacks a column that it had `at_resume`.
bool have_lost_columns(std::span<const binlog::TablePtr> tables, std::span<const binlog::SchemaChange> at_resume);

// Holds the rules against the captured tables as they are now. Throws ConfigError, with the line, for a missing
// column, and warns of a pattern that matches no table. `at_resume` has the tables as they were where reading will
// start: one that has since lost a column is left to the renderer, as its older rows still need the older rule.
void validate_rules(const Naming& naming, std::span<const binlog::TablePtr> tables,
                    std::span<const binlog::SchemaChange> at_resume);

}  // namespace connector
