#pragma once

#include "connector/binding/rule_table.h"
#include "connector/state/marks.h"
#include "connector/writeback/writer.h"

namespace connector {

// What each kind of write does to a row. They throw ConfigError if the rule no longer fits the table.

// Nothing if the rule has nothing to write for the group.
std::optional<Writer::Statement> mark_statement(const RuleTable& rule_table, const MarkGroup& group);
Writer::Statement give_up_statement(const Resend& resend, const binlog::TableDef& table);

// The rows that a round has anything to do for: to send them, or to give up on them.
std::string due_condition(const Resend& resend, const binlog::TableDef& table);

}  // namespace connector
