#include "connector/include/compiled_include.h"

#include <algorithm>

#include "connector/expression/columns.h"

namespace connector {

CompiledInclude::CompiledInclude(const Config& config, const RuleConfig& rule, const Include& include,
                                 const binlog::TableDef& parent, bool fold_case)
    : include_(include), time_zone_(config.source.time_zone) {
  const auto own =
      std::ranges::find_if(rule.tables.include, [&](const auto& p) { return p.matches(parent.name, fold_case); });
  table_ = own->partner(parent.name, include.table, fold_case);
  for (const ColumnPair& pair : include.match) parent_columns_.push_back(find_column(parent, pair.ours));
}

const std::optional<std::string>& CompiledInclude::lend(ColumnName column, bool json) {
  return loans_.emplace_back(Loan{std::move(column), json}).text;
}

void CompiledInclude::compile(const binlog::TablePtr& table) {
  for (const ColumnPair& pair : include_.match) find_column(*table, pair.theirs);
  std::vector<size_t> excluded;
  excluded.reserve(include_.excluded.size());
  for (const ColumnName& column : include_.excluded) excluded.push_back(find_column(*table, column));
  const Scope scope{*table, time_zone_, excluded};
  if (include_.fields) fields_ = CompiledTemplate::of_fields(*include_.fields, scope);
  for (Loan& loan : loans_) loan.stencil = CompiledTemplate::of_column(loan.column, loan.json, scope);
  compiled_for_ = table;
}

void CompiledInclude::load(const binlog::Change& parent, IncludeResolver& relatives) {
  rows_ = 0;
  for (Loan& loan : loans_) loan.text.reset();
  member_ = include_.one ? "null" : "[";

  const IncludeResolver::Wanted wanted{include_, table_, parent.after ? parent.after : parent.before, parent_columns_};
  const IncludeResolver::Visitor visit = [this](const binlog::Row& row, const binlog::TablePtr& table) {
    add(row, table);
  };
  // An update's transaction may hold only some of the list. An insert's holds all that there can be yet.
  const bool is_update = parent.before && parent.after;
  const bool looked = !include_.always_query && !is_update && relatives.has_transaction();
  const bool found = looked && relatives.in_transaction(wanted, !parent.after, visit);
  if (!found && !(looked && parent.after && !include_.one)) relatives.in_source(wanted, visit);
  if (!include_.one) *member_ += ']';
}

void CompiledInclude::add(const binlog::Row& row, const binlog::TablePtr& table) {
  if (include_.one && rows_ > 0) return;
  if (table != compiled_for_) compile(table);
  if (include_.one) member_->clear();
  if (rows_++ > 0) *member_ += ',';
  if (fields_) *member_ += *fields_->fill(row, buffer_, scratch_);
  for (Loan& loan : loans_) loan.text = loan.stencil->fill(row, buffer_, scratch_);
}

}  // namespace connector
