#include "connector/writeback/conditions.h"

#include <fmt/format.h>

#include "binlog/client/session.h"
#include "connector/binding/bound_expression.h"
#include "connector/expression/column_text.h"
#include "connector/format/columns.h"

namespace connector {
namespace {

std::vector<std::string> literals(const binlog::TableDef& table, const Condition& condition) {
  using enum binlog::ColumnType;
  const binlog::Column& column = table.columns[find_column(table, condition.column)];
  std::vector<std::string> sql = texts_in_column(table, condition);
  if (column.is_any({integer, decimal, float32, float64, bit, year})) return sql;
  for (size_t i = 0; i < sql.size(); ++i) {
    sql[i] = binlog::quote_text(column.is_any({enumeration, set}) ? sql[i] : condition.any_of[i]);
  }
  return sql;
}

}  // namespace

std::string sql_condition(const binlog::TableDef& table, std::span<const Condition> conditions) {
  std::string sql = "TRUE";
  for (const Condition& condition : conditions) {
    const std::string name = binlog::quote_name(condition.column.name);
    std::vector<std::string> choices;
    if (const auto values = literals(table, condition); !values.empty()) {
      choices.push_back(fmt::format("{} IN ({})", name, fmt::join(values, ", ")));
    }
    if (condition.or_null) choices.push_back(name + " IS NULL");
    if (condition.or_not_null) choices.push_back(name + " IS NOT NULL");
    sql += fmt::format(" AND ({})", fmt::join(choices, " OR "));
  }
  return sql;
}

std::string sql_of_when(const RuleTable& table) {
  const Trigger& trigger = table.rule().trigger;
  if (!trigger.when_expression) return sql_condition(table.definition(), table.current(trigger.when));
  const BoundExpression when({trigger.when_expression.text, trigger.when_expression.origin}, table, Place::condition);
  return when.names_old_row() ? "FALSE" : when.sql();
}

std::vector<std::string> sql_assignments(const binlog::TableDef& table, std::span<const Condition> assignments) {
  std::vector<std::string> sql;
  for (const Condition& assignment : assignments) {
    const auto values = literals(table, assignment);
    sql.push_back(
        fmt::format("{} = {}", binlog::quote_name(assignment.column.name), values.empty() ? "NULL" : values[0]));
  }
  return sql;
}

}  // namespace connector
