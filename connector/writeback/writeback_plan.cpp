#include "connector/writeback/writeback_plan.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/hash.h"
#include "binlog/client/session.h"
#include "connector/expression/column_text.h"
#include "connector/expression/columns.h"

namespace connector {
namespace {

using binlog::ColumnType;

std::vector<std::string> literals(const binlog::TableDef& table, const Condition& condition) {
  using enum ColumnType;
  const binlog::Column& column = table.columns[find_column(table, condition.column)];
  std::vector<std::string> sql;
  for (const std::string& written : condition.any_of) {
    const auto text = text_in_column(column, written);
    if (!text) {
      throw base::ConfigError(fmt::format("{}: {}.{} can never be \"{}\"", condition.column.origin, table.name.text(),
                                          column.name, written),
                              suggest_literal(column, written));
    }
    const bool is_number = column.is_any({integer, decimal, float32, float64, bit, year});
    sql.push_back(is_number ? *text : binlog::quote_text(column.is_any({enumeration, set}) ? *text : written));
  }
  return sql;
}

void require_type(const binlog::TableDef& table, const ColumnName& name, std::initializer_list<ColumnType> types,
                  const char* fix) {
  if (table.columns[find_column(table, name)].is_any(types)) return;
  throw base::ConfigError(
      fmt::format("{}: {}.{} has the wrong type for this", name.origin, table.name.text(), name.name), fix);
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

std::vector<std::string> sql_assignments(const binlog::TableDef& table, std::span<const Condition> assignments) {
  std::vector<std::string> sql;
  for (const Condition& assignment : assignments) {
    const auto values = literals(table, assignment);
    sql.push_back(
        fmt::format("{} = {}", binlog::quote_name(assignment.column.name), values.empty() ? "NULL" : values[0]));
  }
  return sql;
}

std::vector<size_t> check_writeback(const RuleConfig& rule, const binlog::TableDef& table) {
  if (rule.writes_back() && table.key.empty()) {
    throw base::ConfigError(
        fmt::format("{}: {} has no primary key to find its rows by", rule.origin, table.name.text()),
        "give it one, or remove mark_sent and resend");
  }
  for (const Resend& resend : rule.resends) {
    if (resend.count) require_type(table, *resend.count, {ColumnType::integer}, "`count` needs an integer column");
    sql_assignments(table, resend.give_up);
    if (!resend.unless) continue;
    for (const ColumnPair& pair : resend.unless->match) find_column(table, pair.ours);
  }
  if (!rule.mark_sent) return {};
  const MarkSent& mark = *rule.mark_sent;
  sql_condition(table, mark.from);
  sql_assignments(table, mark.set);
  if (mark.stamp) {
    require_type(table, *mark.stamp, {ColumnType::datetime, ColumnType::timestamp},
                 "`stamp` needs a DATETIME or TIMESTAMP");
  }
  std::vector<size_t> expected;
  for (const Condition& assignment : mark.set) {
    if (mark.from.empty()) expected.push_back(find_column(table, assignment.column));
  }
  return expected;
}

std::string own_savepoint(const std::string& name) {
  return fmt::format("aftercommit_{:016x}", base::hash_bytes(name).low);
}

}  // namespace connector
