#include "connector/backfill/where.h"

#include <fmt/format.h>

#include <algorithm>

#include "connector/binding/bound_expression.h"
#include "connector/binding/fields.h"
#include "connector/rules/hidden_key.h"

namespace connector {
namespace {

constexpr const char* kOrigin = "--where";

bool is_hidden(size_t column, const RuleTable& table) {
  if (table.rule().is_changes()) {
    const RecordField row = compile_shown_row(table);
    return std::ranges::none_of(std::get<RecordField::Members>(row.source), [&](const RecordField& member) {
      const auto* shown = std::get_if<RecordField::Column>(&member.source);
      return shown != nullptr && shown->index == column;
    });
  }
  const bool is_in_key = std::ranges::count(table.definition().key, column) > 0;
  return std::ranges::count(is_in_key ? hidden_key_columns(table) : table.hidden_columns(), column) > 0;
}

BoundExpression bind_where(const std::string& where, const RuleTable& table) {
  BoundExpression condition({where, kOrigin}, table, Place::condition);
  if (condition.names_old_row())
    throw base::ConfigError(fmt::format("{}: a scan has no `old.` row", kOrigin), "name the columns alone");
  for (const auto& [qualifier, name] : Expression(where, kOrigin).references()) {
    const auto column = table.try_find({qualifier.empty() ? name : fmt::format("{}.{}", qualifier, name), kOrigin});
    if (column && is_hidden(*column, table)) {
      throw base::ConfigError(
          fmt::format("{}: the rule hides `{}`, and the rows that come would tell its values", kOrigin, name),
          "pick the rows by other columns");
    }
  }
  return condition;
}

}  // namespace

std::string sql_of_where(const std::string& where, const RuleTable& table) {
  return where.empty() ? "" : bind_where(where, table).sql();
}

void check_where(const std::string& where, const RuleTable& table, const binlog::Dialect& dialect) {
  if (where.empty()) return;
  const BoundExpression condition = bind_where(where, table);
  std::ignore = condition.sql();  // throws for what has no SQL
  const std::string cause = fmt::format("{}: this server could pick other rows by it than MySQL 8 does", kOrigin);
  if (dialect.rounds_quotients && condition.has_decimal_quotient())
    throw base::ConfigError(cause, "multiply the other side in place of `/`, as in `total > 3 * quantity`");
  if (dialect.computes_as_mysql_8 || condition.is_portable()) return;
  throw base::ConfigError(cause,
                          "compare columns with values, and do without JSON, choices, ROUND, `*` and `/`; "
                          "docs/servers.md has the whole list");
}

}  // namespace connector
