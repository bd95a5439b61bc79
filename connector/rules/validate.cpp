#include "connector/rules/validate.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "base/words.h"
#include "connector/format/columns.h"
#include "connector/rules/compile.h"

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

binlog::Schemas schemas_of(std::span<const binlog::SchemaChange> changes) {
  binlog::Schemas schemas;
  for (const binlog::SchemaChange& change : changes) binlog::apply_change(change, schemas);
  return schemas;
}

bool has_lost_a_column(const binlog::TableDef& table, const binlog::Schemas& earlier) {
  const auto found = earlier.find(table.name);
  return found != earlier.end() &&
         std::ranges::any_of(found->second->columns, [&](const auto& column) { return !table.find(column.name); });
}

// A misspelt exclusion would send the column that it was meant to hide.
void validate_exclusion(const Naming& naming, const RuleConfig& rule, const ExcludedColumn& excluded, Tables tables,
                        const binlog::Schemas& earlier) {
  const Aliases& aliases = *naming.aliases;
  const bool fold_case = naming.fold_case;
  const binlog::TableDef* matched = nullptr;
  std::vector<std::string> having_column;
  for (const binlog::TablePtr& table : tables) {
    const auto schema = earlier.find(table->name);
    const bool has_column = !RuleTable(naming, rule, *table).find_hidden(excluded.column.name).empty() ||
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
  const std::string problem =
      fmt::format("{}: `{}` names a column of {}, which matches no captured table", excluded.column.origin,
                  excluded.replacement ? "replace" : "exclude", excluded.table.text());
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

// A misspelt table would have all its columns sent.
void validate_list(const Naming& naming, const RuleConfig& rule, const ColumnList& list, Tables tables,
                   const binlog::Schemas& earlier) {
  std::vector<RuleTable> matched;
  std::vector<std::string> others;
  for (const binlog::TablePtr& table : tables) {
    if (naming.aliases->matches(list.table, table->name, naming.fold_case)) {
      if (has_lost_a_column(*table, earlier)) return;
      matched.emplace_back(naming, rule, *table);
    } else if (rule.tables.matches(table->name, naming.fold_case)) {
      others.push_back(table->name.text());
    }
  }
  for (const ColumnName& column : list.columns) {
    const auto has_it = [&](const RuleTable& table) { return table.try_find(column).has_value(); };
    if (!matched.empty() && std::ranges::none_of(matched, has_it)) matched.front().find(column);
  }
  if (!matched.empty() || std::ranges::count(rule.tables.include, list.table) > 0) return;
  const std::string problem =
      fmt::format("{}: `columns` names {}, which matches no captured table", list.origin, list.table.text());
  if (const std::string near = base::nearest(list.table.text(), others); !near.empty())
    throw base::ConfigError(problem, fmt::format("did you mean `{}`?", near));
  spdlog::warn("{}", problem);
}

}  // namespace

bool exclusions_fit(const Naming& naming, Tables tables) {
  const auto fits = [&](const RuleConfig& rule, const binlog::TablePattern& pattern, const ColumnName& column,
                        bool needs_all) {
    size_t matched = 0;
    size_t found = 0;
    for (const binlog::TablePtr& table : tables) {
      if (!naming.aliases->matches(pattern, table->name, naming.fold_case)) continue;
      ++matched;
      found += RuleTable(naming, rule, *table).find_hidden(column.name).empty() ? 0 : 1;
    }
    return found > 0 && (found == matched || !needs_all);
  };
  for (const RuleConfig& rule : naming.config->rules) {
    for (const auto& [pattern, column, replacement] : rule.excluded) {
      if (!fits(rule, pattern, column, !rule.is_changes() || !pattern.has_wildcard())) return false;
    }
    for (const Include& include : rule.includes) {
      const auto is_there = [&](const ColumnName& column) { return fits(rule, include.table, column, true); };
      if (!std::ranges::all_of(include.excluded, is_there)) return false;
    }
  }
  return true;
}

bool have_lost_columns(Tables tables, std::span<const binlog::SchemaChange> at_resume) {
  const binlog::Schemas earlier = schemas_of(at_resume);
  return std::ranges::any_of(tables, [&](const binlog::TablePtr& table) { return has_lost_a_column(*table, earlier); });
}

void validate_rules(const Naming& naming, Tables tables, std::span<const binlog::SchemaChange> at_resume) {
  const Config& config = *naming.config;
  const bool fold_case = naming.fold_case;
  const Identities identities(config, {}, fold_case);
  const binlog::Schemas earlier = schemas_of(at_resume);
  std::map<binlog::TableName, binlog::TablePtr> by_name;
  for (const binlog::TablePtr& table : tables) by_name[binlog::stored_name(table->name, fold_case)] = table;
  for (const binlog::TablePtr& table : tables) {
    if (has_lost_a_column(*table, earlier)) continue;
    std::vector<base::ConfigError> doubts;
    for (const CompiledRule& rule : compile_rules(naming, identities, table, doubts))
      validate_includes(rule, by_name, earlier);
    if (!doubts.empty()) throw base::ConfigError(doubts.front());
  }
  for (const RuleConfig& rule : config.rules) {
    warn_of_idle_patterns(rule, tables, fold_case);
    if (!rule.is_changes()) continue;
    for (const ExcludedColumn& excluded : rule.excluded) validate_exclusion(naming, rule, excluded, tables, earlier);
    for (const ColumnList& list : rule.column_lists) validate_list(naming, rule, list, tables, earlier);
  }
}

}  // namespace connector
