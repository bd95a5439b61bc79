#include "connector/include/compiled_include.h"

#include <fmt/format.h>

#include <algorithm>

#include "connector/format/columns.h"
#include "connector/format/unsendable.h"

namespace connector {

CompiledInclude::CompiledInclude(const Config& config, const RuleConfig& rule, size_t index,
                                 const binlog::TableDef& parent, std::span<const IncludeSlot> slots,
                                 std::shared_ptr<const Aliases> aliases, bool fold_case)
    : include_(&rule.includes[index]), time_zone_(&config.source.time_zone), aliases_(std::move(aliases)) {
  const auto own =
      std::ranges::find_if(rule.tables.include, [&](const auto& p) { return p.matches(parent.name, fold_case); });
  table_ = own->partner(parent.name, include_->table, fold_case);
  for (const ColumnPair& pair : include_->match) parent_columns_.push_back(find_column(parent, pair.ours));
  for (size_t slot = 0; slot < slots.size(); ++slot) {
    if (slots[slot].include == index) slots_.push_back({slot, slots[slot]});
  }
}

void CompiledInclude::compile(const binlog::TablePtr& table) {
  for (const ColumnPair& pair : include_->match) find_column(*table, pair.theirs);
  std::vector<size_t> excluded;
  for (const ColumnName& column : include_->excluded)
    std::ranges::copy(find_excluded(*table, column, *aliases_), std::back_inserter(excluded));
  const Scope scope{*table, *time_zone_, excluded};
  for (auto& [index, wanted, encoder] : slots_) {
    const RecordField field = wanted.column ? compile_column(*wanted.column, wanted.as_json, scope)
                                            : compile_fields(*include_->fields, scope);
    encoder = wanted.as_json ? CompiledTemplate::of_json(field) : CompiledTemplate::of_text(field);
  }
  compiled_for_ = table;
}

void CompiledInclude::fill(const IncludedRows& included, std::span<std::optional<std::string>> texts) {
  if (included.over_limit) refuse_as_too_large();
  if (!included.rows.empty() && included.table != compiled_for_) compile(included.table);
  for (const auto& [index, wanted, encoder] : slots_) {
    std::optional<std::string>& text = texts[index];
    if (include_->one) {
      text = included.rows.empty() ? std::nullopt : encoder.fill(included.rows.front(), {}, buffer_, scratch_);
      continue;
    }
    text = "[";
    for (const binlog::Row& row : included.rows) {
      if (text->size() > 1) *text += ',';
      *text += *encoder.fill(row, {}, buffer_, scratch_);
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
