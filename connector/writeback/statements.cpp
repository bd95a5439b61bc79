#include "connector/writeback/statements.h"

#include <fmt/format.h>

#include "binlog/sql/literal.h"
#include "connector/rules/writeback_plan.h"
#include "connector/writeback/conditions.h"

namespace connector {
namespace {

using binlog::quote_name;

std::string below_limit(const Resend& resend) {
  return fmt::format("COALESCE({}, 0) < {}", quote_name(resend.count->name), *resend.limit);
}

std::vector<std::string> columns_of(std::span<const Condition> assignments) {
  std::vector<std::string> columns;
  columns.reserve(assignments.size());
  for (const Condition& assignment : assignments) columns.push_back(assignment.column.name);
  return columns;
}

}  // namespace

std::optional<Writer::Statement> mark_statement(const RuleTable& rule_table, const MarkGroup& group) {
  const RuleConfig& rule = rule_table.rule();
  const binlog::TableDef& table = rule_table.definition();
  const MarkSent mark = fit_to_table(rule.mark_sent.value_or(MarkSent()), rule_table);
  std::vector<std::string> assignments = group.resent ? std::vector<std::string>() : sql_assignments(table, mark.set);
  std::vector<std::string> assigned = group.resent ? std::vector<std::string>() : columns_of(mark.set);
  std::string condition = group.resent ? "TRUE" : sql_condition(table, mark.from);
  if (group.ambiguous) condition += " AND " + sql_of_when(rule_table);
  for (const auto& [name_when_sent, literal] : group.expected) {
    const std::string column = rule_table.current({name_when_sent, rule.origin}).name;
    condition += fmt::format(" AND {} <=> {}", quote_name(column), literal);
    if (!group.resent) continue;
    assignments.push_back(fmt::format("{0} = COALESCE({0}, 0) + 1", quote_name(column)));
    assigned.push_back(column);
  }
  if (mark.stamp) {
    assignments.push_back(quote_name(mark.stamp->name) + " = NOW(6)");
    assigned.push_back(mark.stamp->name);
  }
  if (assignments.empty() && (group.resent || !mark.remove)) return std::nullopt;
  return Writer::Statement{fmt::to_string(fmt::join(assignments, ", ")), condition, assigned};
}

Writer::Statement give_up_statement(const Resend& resend, const binlog::TableDef& table) {
  return {fmt::to_string(fmt::join(sql_assignments(table, resend.give_up), ", ")),
          fmt::format("{} AND NOT {}", binlog::enclose_condition(resend.where), below_limit(resend)),
          columns_of(resend.give_up)};
}

std::string due_condition(const Resend& resend, const binlog::TableDef& table) {
  std::string where = binlog::enclose_condition(resend.where);
  if (!resend.limit) return where;
  return fmt::format("{} AND ({} OR ({}) IS NOT TRUE)", where, below_limit(resend),
                     sql_condition(table, resend.give_up));
}

}  // namespace connector
