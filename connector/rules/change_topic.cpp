#include "connector/rules/change_topic.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/letter_case.h"
#include "connector/binding/fields.h"
#include "sinks/topic_name.h"

namespace connector {
namespace {

void follow_route(const Route& route, ChangeTopic& topic) {
  if (!route.regex.matches(topic.name)) return;
  const std::string routed = route.regex.replace(topic.name, route.topic);
  if (!route.key_field.empty()) {
    const bool is_rewritten = route.key_regex && route.key_regex->matches(topic.name);
    topic.key_fields.emplace_back(route.key_field,
                                  is_rewritten ? route.key_regex->replace(topic.name, route.key_value) : topic.name);
  }
  if (route.renames != Route::Renames::none) topic.key_schema = routed;
  if (route.renames == Route::Renames::both) topic.row_schema = topic.envelope_schema = routed;
  topic.name = topic.intent = routed;
}

}  // namespace

ChangeTopic change_topic(const Config& config, const RuleConfig& rule, const binlog::TableName& table, bool fold_case) {
  const binlog::TableDef without_columns{table};
  const Scope scope{{{&config, std::make_shared<const Aliases>(), fold_case}, rule, without_columns}};
  ChangeTopic topic{rule.topic.literals.front(), rule.topic.literals.front()};
  for (size_t i = 0; i < rule.topic.columns.size(); ++i) {
    const ColumnName& written = rule.topic.columns[i];
    std::string value;
    std::string scratch;
    if (const auto fact = scope.table.fact(base::lower_case(written.name));
        fact && written.conversion.kind == Conversion::Kind::none) {
      value = *fact;
    } else if (!CompiledTemplate::of_text(compile_value(written, false, scope)).fill({}, value, scratch)) {
      throw base::ConfigError(fmt::format("{}: {{{}}} is NULL for {}", written.origin, written.name, table.text()),
                              "give each table a topic");
    }
    // Debezium puts _ for each character that Kafka does not allow. MySQL's names have none that Java counts as two.
    for (const char c : value) {
      if ((c & 0xC0) != 0x80) topic.name += sinks::is_topic_character(c) ? c : '_';
    }
    topic.name += rule.topic.literals[i + 1];
    topic.intent.append(1, '\0').append(value).append(1, '\0').append(rule.topic.literals[i + 1]);
  }
  std::ranges::remove_copy(topic.intent, std::back_inserter(topic.row_schema), '\0');
  topic.key_schema = topic.row_schema;
  topic.envelope_schema = topic.name;
  for (const Route& route : rule.transforms.routes) follow_route(route, topic);
  topic.name.insert(0, config.topic_prefix);
  return topic;
}

}  // namespace connector
