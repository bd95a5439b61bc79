#include "connector/include/compiled_include.h"

#include <fmt/format.h>

#include <algorithm>

#include "connector/format/unsendable.h"

namespace connector {

CompiledInclude::CompiledInclude(const RuleTable& parent, size_t index, const IncludeUses& uses)
    : parent_(parent), index_(index), include_(&parent.rule().includes[index]) {
  const binlog::TableName& name = parent.definition().name;
  const bool fold_case = parent.naming().fold_case;
  const auto own =
      std::ranges::find_if(parent.rule().tables.include, [&](const auto& p) { return p.matches(name, fold_case); });
  table_ = own->partner(name, include_->table, fold_case);
  for (const ColumnPair& pair : include_->match) parent_columns_.push_back(parent.find(pair.ours));
  for (size_t slot = 0; slot < uses.slots.size(); ++slot) {
    if (uses.slots[slot].include == index) slots_.push_back({slot, uses.slots[slot]});
  }
  std::ranges::copy_if(uses.expressions, std::back_inserter(expressions_),
                       [&](const auto& each) { return each->names_include(index); });
}

void CompiledInclude::compile(const binlog::TablePtr& table) {
  const RuleTable theirs = parent_.other(*table);
  for (const ColumnPair& pair : include_->match) theirs.find(pair.theirs);
  std::vector<size_t> excluded;
  for (const ColumnName& column : include_->excluded)
    std::ranges::copy(theirs.require_hidden(column), std::back_inserter(excluded));
  const Scope scope{theirs, Place::row, excluded};
  for (const auto& expression : expressions_) expression->bind_include(index_, *table);
  for (auto& [index, wanted, encoder, record] : slots_) {
    record =
        wanted.column ? compile_value(*wanted.column, wanted.as_json, scope) : compile_fields(*include_->fields, scope);
    encoder = wanted.as_json ? CompiledTemplate::of_json(record) : CompiledTemplate::of_text(record);
  }
  compiled_for_ = table;
}

void CompiledInclude::fill(const IncludedRows& included, std::span<std::optional<std::string>> texts) {
  if (included.over_limit) refuse_as_too_large();
  if (included.rows.empty() && include_->required)
    throw Unsendable(fmt::format("its include `{}` is required, and has no rows", include_->name));
  // Even without rows, the types of an expression's columns shape its result.
  const bool is_typed = parent_.rule().encoding.debezium;
  const bool is_needed = !included.rows.empty() || (!compiled_for_ && (is_typed || !expressions_.empty()));
  if (is_needed && included.table != compiled_for_) compile(included.table);
  for (const auto& [index, wanted, encoder, record] : slots_) {
    if (is_typed && wanted.as_json) continue;
    std::optional<std::string>& text = texts[index];
    if (include_->one) {
      text = included.rows.empty() ? std::nullopt : encoder.fill({included.rows.front()}, buffer_, scratch_);
      continue;
    }
    text = "[";
    for (const binlog::Row& row : included.rows) {
      if (text->size() > 1) *text += ',';
      *text += *encoder.fill({row}, buffer_, scratch_);
      if (text->size() > kMostIncludedJson) refuse_as_too_large();
    }
    *text += ']';
  }
}

void CompiledInclude::refuse_as_too_large() const {
  throw Unsendable(fmt::format("its include `{}` is over the limit of 100,000 rows, {} MiB of JSON, or {} MiB as read",
                               include_->name, kMostIncludedJson >> 20, kMostIncludedMemory >> 20));
}

}  // namespace connector
