#include "connector/setup/rule_in_words.h"

#include <fmt/format.h>

#include "base/words.h"
#include "connector/config/trigger_parser.h"
#include "connector/setup/table_list.h"

namespace connector {
namespace {

using Phrases = std::vector<std::string>;

// On one line, as a config's string may have several.
std::string backticked(std::string_view sql) {
  Phrases lines;
  for (const std::string_view line : base::split(base::trim(sql), '\n')) lines.emplace_back(base::trim(line));
  return fmt::format("`{}`", fmt::join(lines, " "));
}

std::string as_sql(const Condition& condition, bool is_alone) {
  const std::string& name = condition.column.name;
  Phrases values;
  for (const std::string& value : condition.any_of) {
    const bool is_number = !value.empty() && value.find_first_not_of("-.0123456789") == std::string::npos;
    values.push_back(is_number || value == "true" || value == "false" ? value : '\'' + value + '\'');
  }
  Phrases cases;
  if (values.size() == 1) cases.push_back(fmt::format("{} = {}", name, values[0]));
  if (values.size() > 1) cases.push_back(fmt::format("{} IN ({})", name, fmt::join(values, ", ")));
  if (condition.or_null) cases.push_back(name + " IS NULL");
  if (condition.or_not_null) cases.push_back(name + " IS NOT NULL");
  const std::string any = fmt::format("{}", fmt::join(cases, " OR "));
  return is_alone || cases.size() == 1 ? any : '(' + any + ')';
}

// Empty if there is no condition.
std::string backticked(const std::vector<Condition>& conditions, const ExpressionText& expression) {
  if (expression) return backticked(expression.text);
  Phrases terms;
  for (const Condition& condition : conditions) terms.push_back(as_sql(condition, conditions.size() == 1));
  return terms.empty() ? "" : backticked(fmt::format("{}", fmt::join(terms, " AND ")));
}

// "a row with `a` and `b`", of the conditions that are not empty.
std::string row_with(Phrases conditions) {
  std::erase(conditions, "");
  return conditions.empty() ? "a row" : "a row with " + base::listed(conditions, "and");
}

Phrases changed_columns(const Trigger& trigger) {
  Phrases columns;
  for (const ExpressionText& column : trigger.changed) columns.push_back(backticked(column.text));
  return columns;
}

std::string update_in_words(const Trigger& trigger, const std::string& when, const std::string& was) {
  const Phrases changed = changed_columns(trigger);
  if (changed.empty() && when.empty()) return row_with({was}) + " is updated";
  const std::string update = was.empty() ? "an update" : "an update of " + row_with({was});
  if (!changed.empty())
    return fmt::format("{} changes {}{}", update, base::listed(changed, "or"),
                       when.empty() ? "" : " and " + when + " holds");
  if (names_old(trigger.when_expression)) return fmt::format("{} holds for {}", when, update);
  return fmt::format("{} makes {} true", update, when);
}

std::string event_in_words(const RuleConfig& rule, const std::string& when) {
  const Trigger& trigger = rule.trigger;
  const std::string was = backticked(trigger.was, trigger.was_expression);
  Phrases occasions;
  if (trigger.on.insert) occasions.push_back("when " + row_with({when}) + " is inserted");
  if (trigger.on.update) occasions.push_back("when " + update_in_words(trigger, when, was));
  if (trigger.on.remove) occasions.push_back("when " + row_with({when, was}) + " is deleted");
  const bool has_fixed_type = rule.type.columns.empty();
  const std::string subject = !rule.name.empty()                      ? rule.name
                              : has_fixed_type                        ? rule.type.literals.front()
                              : rule.kind == RuleConfig::Kind::outbox ? "the outbox"
                                                                      : rule.type.written;
  return fmt::format("{} fires {}", subject, base::listed(occasions, "or"));
}

std::string changes_in_words(const RuleConfig& rule) {
  Phrases operations;
  if (rule.trigger.on.insert) operations.emplace_back("insert");
  if (rule.trigger.on.update) operations.emplace_back("update");
  if (rule.trigger.on.remove) operations.emplace_back("delete");
  return fmt::format("{} sends every {}", rule.name.empty() ? "[[changes]]" : rule.name,
                     base::listed(operations, "and"));
}

std::string every(std::chrono::milliseconds pause) {
  const int64_t ms = pause.count();
  if (ms % 60'000 == 0) return fmt::format("every {} min", ms / 60'000);
  return ms % 1000 == 0 ? fmt::format("every {} s", ms / 1000) : fmt::format("every {} ms", ms);
}

}  // namespace

std::string miss_in_words(const Trigger& trigger, Filter::Miss miss) {
  const std::string when = backticked(trigger.when, trigger.when_expression);
  switch (miss) {
    case Filter::Miss::on:
      return "`on` does not have this kind of change";
    case Filter::Miss::changed:
      return base::listed(changed_columns(trigger), "and") + " did not change";
    case Filter::Miss::was:
      return backticked(trigger.was, trigger.was_expression) + " did not hold before";
    case Filter::Miss::when:
      return when + " does not hold";
    case Filter::Miss::when_held:
      return when + " held before too";
    case Filter::Miss::none:
      break;
  }
  return "";
}

std::string rule_in_words(const RuleConfig& rule, const std::vector<binlog::TableName>& tables) {
  const std::string when = backticked(rule.trigger.when, rule.trigger.when_expression);
  std::string text = rule.is_changes() ? changes_in_words(rule) : event_in_words(rule, when);
  text += ", for " + (tables.empty() ? "no table yet" : name_tables(tables));
  if (rule.snapshot) {
    const std::string condition = rule.snapshot->empty() ? "" : backticked(*rule.snapshot);
    text += fmt::format("; a snapshot sends {} once if it is there already", row_with({condition, when}));
  }
  for (const Resend& resend : rule.resends) {
    text += fmt::format("; {} is resent {}", row_with({backticked(resend.where), when}), every(resend.every));
    if (resend.limit) text += ", at most " + base::counted(*resend.limit, "time");
    if (resend.unless) text += fmt::format(", unless {} has its partner", resend.unless->table.text());
  }
  return text;
}

}  // namespace connector
