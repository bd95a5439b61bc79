#include "connector/rules/writeback_plan.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/hash.h"
#include "connector/expression/column_text.h"
#include "connector/format/columns.h"

namespace connector {
namespace {

using binlog::ColumnType;

void require_possible(const binlog::TableDef& table, std::span<const Condition> conditions) {
  for (const Condition& condition : conditions) texts_in_column(table, condition);
}

void require_type(const binlog::TableDef& table, const ColumnName& name, std::initializer_list<ColumnType> types,
                  const char* fix) {
  if (table.columns[find_column(table, name)].is_any(types)) return;
  throw base::ConfigError(
      fmt::format("{}: {}.{} has the wrong type for this", name.origin, table.name.text(), name.name), fix);
}

}  // namespace

MarkSent fit_to_table(MarkSent mark, const RuleTable& table) {
  mark.from = table.current(mark.from);
  mark.set = table.current(mark.set);
  if (mark.stamp) mark.stamp = table.current(*mark.stamp);
  return mark;
}

Resend fit_to_table(Resend resend, const RuleTable& table) {
  resend.where = table.current_sql(resend.where, resend.origin);
  resend.give_up = table.current(resend.give_up);
  if (resend.count) resend.count = table.current(*resend.count);
  if (!resend.unless) return resend;
  for (ColumnPair& pair : resend.unless->match) pair.ours = table.current(pair.ours);
  return resend;
}

std::vector<size_t> check_writeback(const RuleTable& rule_table) {
  const RuleConfig& rule = rule_table.rule();
  const binlog::TableDef& table = rule_table.definition();
  if (rule.writes_back() && table.key.empty()) {
    throw base::ConfigError(
        fmt::format("{}: {} has no primary key to find its rows by", rule.origin, table.name.text()),
        "give it one, or remove mark_sent and resend");
  }
  for (const Resend& written : rule.resends) {
    const Resend resend = fit_to_table(written, rule_table);
    if (resend.count) require_type(table, *resend.count, {ColumnType::integer}, "`count` needs an integer column");
    require_possible(table, resend.give_up);
  }
  if (!rule.mark_sent) return {};
  const MarkSent mark = fit_to_table(*rule.mark_sent, rule_table);
  require_possible(table, mark.from);
  require_possible(table, mark.set);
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
