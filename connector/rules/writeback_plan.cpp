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

std::vector<size_t> check_writeback(const RuleConfig& rule, const binlog::TableDef& table) {
  if (rule.writes_back() && table.key.empty()) {
    throw base::ConfigError(
        fmt::format("{}: {} has no primary key to find its rows by", rule.origin, table.name.text()),
        "give it one, or remove mark_sent and resend");
  }
  for (const Resend& resend : rule.resends) {
    if (resend.count) require_type(table, *resend.count, {ColumnType::integer}, "`count` needs an integer column");
    require_possible(table, resend.give_up);
    if (!resend.unless) continue;
    for (const ColumnPair& pair : resend.unless->match) find_column(table, pair.ours);
  }
  if (!rule.mark_sent) return {};
  const MarkSent& mark = *rule.mark_sent;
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
