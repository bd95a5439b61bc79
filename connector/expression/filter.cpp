#include "connector/expression/filter.h"

#include <fmt/format.h>

#include <algorithm>

#include "connector/expression/column_text.h"
#include "connector/format/columns.h"
#include "connector/format/value_text.h"

namespace connector {

Filter::Filter(const Trigger& trigger, const binlog::TableDef& table, std::vector<base::ConfigError>& doubts)
    : on_(trigger.on) {
  for (const Condition& condition : trigger.when) when_.push_back(compile(condition, table, doubts));
  for (const Condition& condition : trigger.was) was_.push_back(compile(condition, table, doubts));
}

bool Filter::passes(const binlog::Row& before, const binlog::Row& after) {
  if (!before) return on_.insert && holds(when_, after);
  if (!after) return on_.remove && holds(when_, before) && holds(was_, before);
  return on_.update && holds(was_, before) && (when_.empty() || (holds(when_, after) && !holds(when_, before)));
}

Filter::Test Filter::compile(const Condition& condition, const binlog::TableDef& table,
                             std::vector<base::ConfigError>& doubts) {
  Test test{find_column(table, condition.column), {}, condition.or_null, condition.or_not_null};
  const binlog::Column& column = table.columns[test.column];
  const auto doubt = [&](std::string_view value, const std::string& fix) {
    doubts.emplace_back(
        fmt::format("{}: {}.{} can never be {}", condition.column.origin, table.name.text(), column.name, value), fix);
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

bool Filter::holds(const std::vector<Test>& tests, const binlog::Row& row) {
  return std::ranges::all_of(tests, [&](const Test& test) {
    if (row.is_null(test.column)) return test.or_null;
    if (test.or_not_null || test.texts.empty()) return test.or_not_null;
    text_.clear();
    append_text(text_, row.value(test.column, scratch_));
    return std::ranges::binary_search(test.texts, text_);
  });
}

}  // namespace connector
