#include "connector/config/trigger_parser.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/words.h"
#include "connector/config/names.h"
#include "connector/expression/expression.h"

namespace connector {
namespace {

// Fills in `list` or `expression`, whichever form is written. Returns whether the condition names `old.`.
bool parse_condition(const Setting& setting, std::vector<Condition>& list, ExpressionText& expression) {
  if (setting.kind == Setting::Kind::table) {
    list = parse_conditions(setting);
    return false;
  }
  if (setting.kind != Setting::Kind::text || base::trim(setting.text()).empty()) {
    setting.fail("must be a table or an expression",
                 fmt::format(R"(write {0} = {{ status = 1 }}, or {0} = "total > 1000")", setting.key));
  }
  expression = {setting.text(), setting.origin};
  return names_old(expression);
}

void require_old_rows(const Setting& setting, std::string_view subject, const RuleConfig& rule) {
  const auto fail = [&](const char* rows, const char* fix) {
    setting.fail(fmt::format("{}needs the row as it was before, which {} does not have", subject, rows), fix);
  };
  if (rule.trigger.on.insert) fail("an insert", R"(write on = "update", and give inserts a rule of their own)");
  if (rule.snapshot) fail("a snapshot", "remove `snapshot`, or give it a rule of its own");
  if (!rule.resends.empty()) fail("a resend", "remove `resend`, or give it a rule of its own");
}

}  // namespace

Trigger::Operations parse_operations(const Setting& list) {
  std::array<bool, 3> chosen{};
  for (const Setting& item : list.some_items()) {
    chosen.at(base::choose(item.text(), {"insert", "update", "delete"}, item.subject())) = true;
  }
  return {chosen[0], chosen[1], chosen[2]};
}

bool names_old(const ExpressionText& expression) {
  const auto is_old = [](const Reference& reference) { return base::lower_case(reference.qualifier) == "old"; };
  return expression && std::ranges::any_of(Expression(expression.text, expression.origin).references(), is_old);
}

bool can_scan(const Trigger& trigger) {
  return (trigger.on.insert || trigger.on.update) && trigger.changed.empty() && !names_old(trigger.when_expression);
}

void parse_trigger(const Setting& table, RuleConfig& rule) {
  Trigger& trigger = rule.trigger;
  if (const Setting* on = table.find("on")) trigger.on = parse_operations(*on);
  // A snapshot's condition or a resend picks its own rows, such as those that are flagged as deleted.
  if (!trigger.on.insert && !trigger.on.update && rule.snapshot && rule.snapshot->empty()) {
    table.find("snapshot")
        ->fail("would send rows that still exist, from a rule that is only on deletes",
               R"(remove it, or say which rows count as deleted: snapshot = "deleted = 1")");
  }
  if (const Setting* when = table.find("when")) {
    if (parse_condition(*when, trigger.when, trigger.when_expression))
      require_old_rows(*when, "names `old.`, so it ", rule);
  }
  if (const Setting* was = table.find("was")) {
    if (!trigger.on.update && !trigger.on.remove) was->fail("can never apply to an insert", R"(add on = "update")");
    parse_condition(*was, trigger.was, trigger.was_expression);
  }
  if (const Setting* changed = table.find("changed")) {
    require_old_rows(*changed, "", rule);
    if (!trigger.on.update) changed->fail("can never apply to a delete", R"(write on = "update")");
    for (const Setting& item : changed->some_items())
      trigger.changed.push_back({parse_column(item.text(), item).name, item.origin});
  }
}

}  // namespace connector
