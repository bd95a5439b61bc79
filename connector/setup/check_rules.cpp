#include "connector/setup/check_rules.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/words.h"
#include "binlog/schema/information_schema.h"
#include "connector/binding/fields.h"
#include "connector/rules/compile.h"
#include "connector/rules/message_values.h"
#include "connector/rules/validate.h"
#include "connector/setup/check_strays.h"
#include "connector/setup/rule_in_words.h"

namespace connector {
namespace {

using Level = Finding::Level;
using ColumnNames = std::vector<ColumnName>;

void collect(const std::vector<Condition>& conditions, ColumnNames& names) {
  for (const Condition& condition : conditions) names.push_back(condition.column);
}

// The columns and expressions that a rule names, to check one by one: compiling the rule stops at the first misfit.
ColumnNames named_columns(const RuleConfig& rule) {
  if (rule.is_changes()) return {};
  ColumnNames names = message_values(rule);
  std::ranges::copy(rule.exchange.columns, std::back_inserter(names));
  collect(rule.trigger.when, names);
  collect(rule.trigger.was, names);
  if (rule.mark_sent) {
    collect(rule.mark_sent->from, names);
    collect(rule.mark_sent->set, names);
  }
  return names;
}

void check_pattern(const RuleConfig& rule, const binlog::TablePattern& pattern,
                   std::span<const binlog::TableName> visible, binlog::Source& source, const Reporter& report) {
  const bool fold_case = source.settings().fold_case();
  if (std::ranges::any_of(visible, [&](const auto& name) { return pattern.matches(name, fold_case); })) return;
  const binlog::TableName name{pattern.database, pattern.table};
  const std::string grant =
      fmt::format("GRANT SELECT ON {} TO {};",
                  pattern.has_wildcard() ? binlog::quote_name(pattern.database) + ".*" : quote_name(name),
                  binlog::quote_account(source.endpoint().user));
  std::vector<std::string> names(visible.size());
  std::ranges::transform(visible, names.begin(), &binlog::TableName::text);
  const std::string near = base::nearest(name.text(), names);
  report({pattern.has_wildcard() ? Level::warning : Level::problem,
          fmt::format("{}: {} is no table that this account can see", rule.origin, pattern.text()),
          near.empty() ? "create it or, if it is there, " + grant
                       : fmt::format("did you mean {}? If not, {}", near, grant)});
}

void describe(const Config& config, const RuleConfig& rule, std::span<const binlog::TablePtr> tables, bool fold_case,
              const Reporter& report) {
  std::vector<binlog::TableName> names;
  for (const binlog::TablePtr& table : tables) names.push_back(table->name);
  report({Level::note, fmt::format("{}: {}", rule.origin, rule_in_words(rule, names))});
  passes(report, [&] { check_strays(config, rule, tables, fold_case, report); });
}

}  // namespace

Survey check_rules(const Naming& naming, binlog::Source& source, const Reporter& report) {
  const Config& config = *naming.config;
  const bool fold_case = source.settings().fold_case();
  const std::vector<binlog::TableName> visible = list_tables(source.session());
  Survey survey;
  std::ranges::copy_if(visible, std::back_inserter(survey.names),
                       [&](const auto& name) { return captures(config, name, fold_case); });
  passes(report, [&] { survey.tables = read_tables(source.session(), survey.names); });
  survey.sound_tables = survey.tables;

  bool all_fit = true;
  Config one_rule = config;
  for (const RuleConfig& rule : config.rules) {
    for (const auto& pattern : rule.tables.include) check_pattern(rule, pattern, visible, source, report);
    std::vector<binlog::TablePtr> tables = survey.tables;
    std::erase_if(tables, [&](const auto& table) { return !rule.tables.matches(table->name, fold_case); });
    describe(config, rule, tables, fold_case, report);
    bool fits = true;
    for (const binlog::TablePtr& table : tables) {
      IncludeUses uses;
      const Scope scope{{naming, rule, *table}, Place::message, {}, &uses};
      for (const ColumnName& name : named_columns(rule))
        fits &= passes(report, [&] { compile_value(name, true, scope); });
      if (!fits) break;  // its shards would say the same
    }
    one_rule.rules = {rule};
    fits = fits && passes(report, [&] { validate_rules({&one_rule, naming.aliases, fold_case}, survey.tables, {}); });
    if (!fits)
      std::erase_if(survey.sound_tables,
                    [&](const auto& table) { return rule.tables.matches(table->name, fold_case); });
    all_fit &= fits;
  }
  if (all_fit && passes(report, [&] { validate_rules(naming, survey.tables, {}); })) {
    report({Level::ok,
            fmt::format("the rules fit the {} that they capture", base::counted(survey.tables.size(), "table"))});
  }
  return survey;
}

}  // namespace connector
