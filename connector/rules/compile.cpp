#include "connector/rules/compile.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "base/words.h"
#include "connector/format/columns.h"
#include "connector/rules/change_builder.h"
#include "connector/rules/event_builder.h"
#include "connector/rules/writeback_plan.h"

namespace connector {
namespace {

using Tables = std::span<const binlog::TablePtr>;

void warn_of_idle_patterns(const RuleConfig& rule, Tables tables, bool fold_case) {
  for (const binlog::TablePattern& pattern : rule.tables.include) {
    if (std::ranges::any_of(tables, [&](const auto& table) { return pattern.matches(table->name, fold_case); }))
      continue;
    spdlog::warn("{}: {} matches no table yet; if it should, check its spelling{} and that the user may SELECT it",
                 rule.origin, pattern.text(), fold_case ? "" : ", its letter case");
  }
}

bool has_lost_a_column(const binlog::TableDef& table, const binlog::Schemas& earlier) {
  const auto found = earlier.find(table.name);
  return found != earlier.end() &&
         std::ranges::any_of(found->second->columns, [&](const auto& column) { return !table.find(column.name); });
}

// A misspelt exclusion would send the column that it was meant to hide.
void validate_exclusion(const RuleConfig& rule, const ExcludedColumn& excluded, Tables tables,
                        const binlog::Schemas& earlier, const Aliases& aliases, bool fold_case) {
  const binlog::TableDef* matched = nullptr;
  std::vector<std::string> having_column;
  for (const binlog::TablePtr& table : tables) {
    const auto schema = earlier.find(table->name);
    const bool has_column = !aliases.find(*table, excluded.column.name).empty() ||
                            (schema != earlier.end() && schema->second->has_column(excluded.column.name));
    if (aliases.matches(excluded.table, table->name, fold_case)) {
      if (has_column) return;
      if (excluded.table.matches(table->name, fold_case)) matched = table.get();
    } else if (has_column) {
      having_column.push_back(table->name.text());
    }
  }
  if (matched != nullptr) find_column(*matched, excluded.column);
  if (std::ranges::count(rule.tables.include, excluded.table) > 0) return;  // the rule's own idle pattern is warned of
  const auto tracked = std::ranges::find(aliases.tables, excluded.table, &Aliases::OfTables::pattern);
  if (tracked != aliases.tables.end() && !tracked->names.empty()) return;  // it is spelt right, and was renamed
  const std::string problem = fmt::format("{}: `exclude` names a column of {}, which matches no captured table",
                                          excluded.column.origin, excluded.table.text());
  if (const std::string near = base::nearest(excluded.table.text(), having_column); !near.empty()) {
    throw base::ConfigError(problem, fmt::format("did you mean `{}.{}`?", near, excluded.column.name));
  }
  spdlog::warn("{}", problem);
}

void validate_includes(const CompiledRule& rule, const std::map<binlog::TableName, binlog::TablePtr>& tables,
                       const binlog::Schemas& earlier) {
  for (CompiledInclude& include : rule.builder->includes()) {
    const auto found = tables.find(include.table());
    if (found == tables.end()) {
      throw base::ConfigError(fmt::format("{}: there is no table {}", include.config().origin, include.table().text()),
                              "check its spelling, and that the user may SELECT it");
    }
    if (!has_lost_a_column(*found->second, earlier)) include.compile(found->second);
  }
}

BoundRule bind_rule(const Config& config, const Identities& identities, size_t index, const binlog::TablePtr& table) {
  const RuleConfig& rule = config.rules[index];
  BoundRule bound{index,
                  &rule,
                  table,
                  identities.key(index),
                  identities.salts(index, table->name),
                  check_writeback(rule, *table),
                  table->key};
  std::ranges::copy(bound.unchanged_for_mark, std::back_inserter(bound.kept_columns));
  for (const Resend& resend : rule.resends) {
    if (resend.count) bound.kept_columns.push_back(find_column(*table, *resend.count));
  }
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

std::vector<CompiledRule> compile_rules(const Config& config, const Identities& identities,
                                        const std::shared_ptr<const Aliases>& aliases, const binlog::TablePtr& table,
                                        bool fold_case, std::vector<base::ConfigError>& doubts) {
  std::vector<CompiledRule> rules;
  const RuleConfig* changes = nullptr;
  for (size_t index = 0; index < config.rules.size(); ++index) {
    const RuleConfig& rule = config.rules[index];
    if (!rule.tables.matches(table->name, fold_case)) continue;
    auto bound = std::make_shared<const BoundRule>(bind_rule(config, identities, index, table));
    std::unique_ptr<MessageBuilder> builder;
    if (!rule.is_changes()) {
      builder = std::make_unique<EventBuilder>(config, *bound, aliases, fold_case);
    } else if (const RuleConfig* earlier = std::exchange(changes, &rule)) {
      throw base::ConfigError(
          fmt::format("{}: the [[changes]] at {} already sends {}", rule.origin, earlier->origin, table->name.text()),
          "add the table to the `exclude` of one of them");
    } else {
      builder =
          std::make_unique<ChangeBuilder>(config, rule, *table, excluded_columns(rule, *table, *aliases, fold_case));
    }
    rules.push_back({std::move(bound), Filter(rule.trigger, *table, doubts), std::move(builder)});
  }
  return rules;
}

bool exclusions_fit(const Config& config, Tables tables, const Aliases& aliases, bool fold_case) {
  const auto fits = [&](const binlog::TablePattern& pattern, const ColumnName& column, bool needs_all) {
    size_t matched = 0;
    size_t found = 0;
    for (const binlog::TablePtr& table : tables) {
      if (!aliases.matches(pattern, table->name, fold_case)) continue;
      ++matched;
      found += aliases.find(*table, column.name).empty() ? 0 : 1;
    }
    return found > 0 && (found == matched || !needs_all);
  };
  for (const RuleConfig& rule : config.rules) {
    for (const auto& [pattern, column] : rule.excluded) {
      if (!fits(pattern, column, !rule.is_changes() || !pattern.has_wildcard())) return false;
    }
    for (const Include& include : rule.includes) {
      const auto is_there = [&](const ColumnName& column) { return fits(include.table, column, true); };
      if (!std::ranges::all_of(include.excluded, is_there)) return false;
    }
  }
  return true;
}

void validate_rules(const Config& config, Tables tables, std::span<const binlog::SchemaChange> at_resume,
                    const Aliases& aliases, bool fold_case) {
  const auto shared_aliases = std::make_shared<const Aliases>(aliases);
  const Identities identities(config, {}, fold_case);
  binlog::Schemas earlier;
  for (const binlog::SchemaChange& change : at_resume) binlog::apply_change(change, earlier);
  std::map<binlog::TableName, binlog::TablePtr> by_name;
  for (const binlog::TablePtr& table : tables) by_name[binlog::stored_name(table->name, fold_case)] = table;
  for (const binlog::TablePtr& table : tables) {
    if (has_lost_a_column(*table, earlier)) continue;
    std::vector<base::ConfigError> doubts;
    for (const CompiledRule& rule : compile_rules(config, identities, shared_aliases, table, fold_case, doubts))
      validate_includes(rule, by_name, earlier);
    if (!doubts.empty()) throw base::ConfigError(doubts.front());
  }
  for (const RuleConfig& rule : config.rules) {
    warn_of_idle_patterns(rule, tables, fold_case);
    if (!rule.is_changes()) continue;
    for (const ExcludedColumn& excluded : rule.excluded)
      validate_exclusion(rule, excluded, tables, earlier, aliases, fold_case);
  }
}

}  // namespace connector
