#include "connector/rules/hidden_key.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "connector/rules/message_values.h"

namespace connector {
namespace {

bool has_outbox_key(const RuleTable& table) {
  return table.rule().kind == RuleConfig::Kind::outbox && table.try_find({"aggregateid", table.rule().origin});
}

std::vector<ColumnName> sent_names(const RuleTable& table) {
  const RuleConfig& rule = table.rule();
  std::vector<ColumnName> names = message_values(rule);
  if (table.naming().config->sink.driver->routes_by_exchange)
    std::ranges::copy(rule.exchange.columns, std::back_inserter(names));
  if (rule.kind == RuleConfig::Kind::outbox && !rule.id) names.push_back({"id", rule.origin});
  if (!rule.key && has_outbox_key(table)) names.push_back({"aggregateid", rule.origin});
  return names;
}

}  // namespace

std::vector<size_t> hidden_key_columns(const RuleTable& table) {
  const RuleConfig& rule = table.rule();
  const binlog::TableDef& definition = table.definition();
  std::vector<size_t> hidden = table.hidden_columns();
  std::erase_if(hidden, [&](size_t column) { return std::ranges::count(definition.key, column) == 0; });
  if (hidden.empty()) return hidden;
  for (const ColumnName& name : sent_names(table)) std::erase(hidden, table.try_find(name));
  if (rule.key || has_outbox_key(table)) return hidden;

  for (const size_t index : hidden) {
    const binlog::Column& column = definition.columns[index];
    if (column.type == binlog::ColumnType::integer) continue;
    throw base::ConfigError(fmt::format("{}: {}.{} is excluded, but the default `key` would carry it", rule.origin,
                                        definition.name.text(), column.name),
                            fmt::format(R"(give the rule another `key`, or "" for none; key = "{{{}}}" keeps it there)",
                                        fmt::join(definition.key_names(), "}:{")));
  }
  return {};
}

}  // namespace connector
