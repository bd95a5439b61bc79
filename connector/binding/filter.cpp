#include "connector/binding/filter.h"

#include <fmt/format.h>

#include <algorithm>

#include "binlog/value/identity.h"
#include "connector/expression/column_text.h"
#include "connector/format/unsendable.h"
#include "connector/format/value_text.h"

namespace connector {

Filter::Filter(const Trigger& trigger, const RuleTable& table, std::vector<base::ConfigError>& doubts)
    : on_(trigger.on),
      when_(compile(trigger.when, trigger.when_expression, table, doubts)),
      was_(compile(trigger.was, trigger.was_expression, table, doubts)),
      fires_whenever_(when_.empty() || !trigger.changed.empty() ||
                      (when_.expression && when_.expression->names_old_row())) {
  for (const auto& [name, origin] : trigger.changed) changed_.push_back(table.find({name, origin}));
}

template <typename Question>
bool Filter::answer(const Question& question) {
  failure_.reset();
  try {
    return question();
  } catch (const Unsendable& reason) {
    failure_ = reason.what();
    return true;
  }
}

bool Filter::passes(const binlog::Row& before, const binlog::Row& after) {
  return answer([&] { return examine(before, after) == Miss::none; });
}

bool Filter::passes_scanned(const binlog::Row& row) {
  return answer([&] { return holds(when_, row, {}); });
}

void Filter::require_answer() const {
  if (failure_) throw Unsendable(*failure_);
}

Filter::Miss Filter::examine(const binlog::Row& before, const binlog::Row& after) {
  if (!(!before ? on_.insert : after ? on_.update : on_.remove)) return Miss::on;
  if (!before) return holds(when_, after, before) ? Miss::none : Miss::when;
  if (!after) return !holds(when_, before, before) ? Miss::when : holds(was_, before, before) ? Miss::none : Miss::was;
  const auto has_changed = [&](size_t column) { return differs(before, after, column); };
  if (!changed_.empty() && std::ranges::none_of(changed_, has_changed)) return Miss::changed;
  if (!holds(was_, before, before)) return Miss::was;
  if (!holds(when_, after, before)) return Miss::when;
  return fires_whenever_ || !holds(when_, before, before) ? Miss::none : Miss::when_held;
}

// Equal JSON can be stored in different ways.
bool Filter::differs(const binlog::Row& before, const binlog::Row& after, size_t column) {
  if (same_cell(before, after, column)) return false;
  if (before.table().columns[column].type != binlog::ColumnType::json || before.is_null(column) ||
      after.is_null(column))
    return true;
  return std::get<binlog::Json>(before.value(column, scratch_)).text !=
         std::get<binlog::Json>(after.value(column, text_)).text;
}

Filter::Clause Filter::compile(std::span<const Condition> conditions, const ExpressionText& expression,
                               const RuleTable& table, std::vector<base::ConfigError>& doubts) {
  Clause clause;
  for (const Condition& condition : conditions) clause.tests.push_back(compile(condition, table, doubts));
  if (expression)
    clause.expression =
        std::make_unique<BoundExpression>(ColumnName{expression.text, expression.origin}, table, Place::condition);
  return clause;
}

Filter::Test Filter::compile(const Condition& condition, const RuleTable& table,
                             std::vector<base::ConfigError>& doubts) {
  Test test{table.find(condition.column), {}, condition.or_null, condition.or_not_null};
  const binlog::Column& column = table.definition().columns[test.column];
  const auto doubt = [&](std::string_view value, const std::string& fix) {
    doubts.emplace_back(fmt::format("{}: {}.{} can never be {}", condition.column.origin,
                                    table.definition().name.text(), column.name, value),
                        fix);
  };
  if (test.or_null && !column.nullable) doubt("NULL", "remove { null = true }");
  for (const std::string& literal : condition.any_of) {
    if (auto text = text_in_column(column, literal)) {
      test.texts.push_back(std::move(*text));
    } else {
      doubt(fmt::format("\"{}\"", literal), suggest_literal(column, literal));
    }
  }
  std::ranges::sort(test.texts);
  return test;
}

bool Filter::holds(const Clause& clause, const binlog::Row& row, const binlog::Row& old) {
  if (clause.expression) return clause.expression->holds({row, old});
  return std::ranges::all_of(clause.tests, [&](const Test& test) {
    if (row.is_null(test.column)) return test.or_null;
    if (test.or_not_null || test.texts.empty()) return test.or_not_null;
    text_.clear();
    append_text(text_, row.value(test.column, scratch_));
    return std::ranges::binary_search(test.texts, text_);
  });
}

std::vector<std::string> deciding_columns(const Trigger& trigger) {
  std::vector<std::string> names;
  names.reserve(trigger.changed.size());
  for (const ExpressionText& column : trigger.changed) names.push_back(column.text);
  if (!names.empty()) return names;
  for (const Condition& condition : trigger.when) names.push_back(condition.column.name);
  if (!trigger.when_expression) return names;
  for (const auto& [qualifier, name] :
       Expression(trigger.when_expression.text, trigger.when_expression.origin).references()) {
    if (!qualifier.empty()) return {};
    names.push_back(name);
  }
  return names;
}

}  // namespace connector
