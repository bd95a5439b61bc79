#include "connector/rules/compile.h"

#include <fmt/format.h>

#include <algorithm>

#include "connector/rules/change_builder.h"
#include "connector/rules/event_builder.h"
#include "connector/rules/hidden_key.h"
#include "connector/rules/writeback_plan.h"

namespace connector {
namespace {

BoundRule bind_rule(const RuleTable& named, const Identities& identities, size_t index, const binlog::TablePtr& table) {
  const RuleConfig& rule = named.rule();
  BoundRule bound{
      index,     &rule, table, identities.key(index), identities.salts(index, table->name), check_writeback(named),
      table->key};
  std::ranges::copy(bound.unchanged_for_mark, std::back_inserter(bound.kept_columns));
  for (const Resend& resend : rule.resends) {
    std::vector<size_t>& counter = bound.counters.emplace_back();
    if (resend.count) bound.kept_columns.push_back(counter.emplace_back(named.find(*resend.count)));
  }
  if (rule.is_changes()) bound.change_key = change_key_columns(named);
  if (rule.is_changes() && bound.change_key != table->key)
    std::ranges::copy(bound.change_key, std::back_inserter(bound.kept_columns));
  if (!rule.is_changes()) bound.hidden_key = hidden_key_columns(named);
  if (bound.hidden_key.empty()) bound.salts.secret.clear();
  return bound;
}

}  // namespace

bool captures(const Config& config, const binlog::TableName& table, bool fold_case) {
  const auto includes = [&](const Include& include) { return include.table.matches(table, fold_case); };
  return std::ranges::any_of(config.rules, [&](const RuleConfig& rule) {
    return rule.tables.matches(table, fold_case) || std::ranges::any_of(rule.includes, includes);
  });
}

bool captures_in(const Config& config, std::string_view database, bool fold_case) {
  const auto includes = [&](const Include& include) { return include.table.matches_database(database, fold_case); };
  return std::ranges::any_of(config.rules, [&](const RuleConfig& rule) {
    return rule.tables.reaches(database, fold_case) || std::ranges::any_of(rule.includes, includes);
  });
}

const RuleConfig* changes_rule_for(const Config& config, const binlog::TableName& table, bool fold_case) {
  const auto found = std::ranges::find_if(
      config.rules, [&](const RuleConfig& rule) { return rule.is_changes() && rule.tables.matches(table, fold_case); });
  return found == config.rules.end() ? nullptr : &*found;
}

std::vector<CompiledRule> compile_rules(const Naming& naming, const Identities& identities,
                                        const binlog::TablePtr& table, std::vector<base::ConfigError>& doubts) {
  const Config& config = *naming.config;
  std::vector<CompiledRule> rules;
  const RuleConfig* changes = nullptr;
  for (size_t index = 0; index < config.rules.size(); ++index) {
    const RuleConfig& rule = config.rules[index];
    if (!rule.tables.matches(table->name, naming.fold_case)) continue;
    const RuleTable named(naming, rule, *table);
    auto bound = std::make_shared<const BoundRule>(bind_rule(named, identities, index, table));
    std::unique_ptr<MessageBuilder> builder;
    if (!rule.is_changes()) {
      builder = std::make_unique<EventBuilder>(named, bound->salts);
    } else if (const RuleConfig* earlier = std::exchange(changes, &rule)) {
      throw base::ConfigError(
          fmt::format("{}: the [[changes]] at {} already sends {}", rule.origin, earlier->origin, table->name.text()),
          "add the table to the `exclude` of one of them");
    } else {
      builder = std::make_unique<ChangeBuilder>(named, compile_shown_row(named));
    }
    rules.push_back({std::move(bound), Filter(rule.trigger, named, doubts), std::move(builder)});
  }
  return rules;
}

}  // namespace connector
