#include "connector/include/include_resolver.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <ranges>

#include "binlog/sql/literal.h"
#include "connector/expression/columns.h"
#include "connector/format/value_text.h"

namespace connector {
namespace {

bool has_null(const binlog::Row& row, std::span<const size_t> columns) {
  return std::ranges::any_of(columns, [&](size_t column) { return row.is_null(column); });
}

}  // namespace

IncludeResolver::IncludeResolver(const Config& config, bool fold_case, RowSource* source, std::stop_token stop)
    : config_(config),
      fold_case_(fold_case),
      source_(source),
      stop_(std::move(stop)),
      net_changes_(spill_directory(config), binlog::NetChanges::Deletes::undo),
      last_links_(spill_directory(config)),
      links_(spill_directory(config)) {}

void IncludeResolver::begin(const binlog::Transaction* transaction) {
  transaction_ = transaction;
  indexed_ = false;
}

bool IncludeResolver::in_transaction(const Wanted& wanted, bool deleted, const Visitor& visit) {
  if (has_null(wanted.parent, wanted.parent_columns)) return false;
  if (!std::exchange(indexed_, true)) build_index();
  found_.clear();
  Link link{.earlier =
                last_links_.find(key(wanted.include, wanted.table, deleted, wanted.parent, wanted.parent_columns))
                    .value_or(0)};
  while (link.earlier != 0) {
    std::memcpy(&link, links_.read((link.earlier - 1) * sizeof link, sizeof link, text_).data(), sizeof link);
    found_.push_back(link.row);
  }
  for (const binlog::ChangeAddress address : found_ | std::views::reverse) {
    cursor_.seek(address);
    const binlog::Change& change = *cursor_.next();
    visit(deleted ? change.before : change.after, transaction_->rows.tables()[change.table].definition);
  }
  return !found_.empty();
}

bool IncludeResolver::in_source(const Wanted& wanted, const Visitor& visit) {
  if (has_null(wanted.parent, wanted.parent_columns)) return false;
  const auto clauses = [&](const binlog::TableDef& table) {
    std::string sql;
    for (size_t i = 0; i < wanted.parent_columns.size(); ++i) {
      sql +=
          fmt::format("{} {} = {}", i == 0 ? "WHERE" : " AND", binlog::quote_name(wanted.include.match[i].theirs.name),
                      binlog::comparable_literal(wanted.parent, wanted.parent_columns[i]));
    }
    return fmt::format("{} {}{}", sql, binlog::order_by_key(table), wanted.include.one ? " LIMIT 1" : "");
  };
  const binlog::Selection rows =
      source_->select(wanted.table, clauses, transaction_ == nullptr ? nullptr : &transaction_->commit);
  for (size_t i = 0; i < rows.size(); ++i) visit(rows[i], rows.table());
  return rows.size() > 0;
}

void IncludeResolver::build_index() {
  last_links_.clear();
  links_.resize(0);
  const binlog::RowLog& log = transaction_->rows;
  std::vector<std::vector<Use>> uses;
  std::vector<bool> wanted;
  for (const binlog::RowLog::Table& table : log.tables()) {
    wanted.push_back(!uses.emplace_back(uses_of(*table.definition)).empty());
  }
  net_changes_.open(log, wanted, stop_);
  cursor_.open(log);
  while (const binlog::Change* change = cursor_.next()) {
    const auto net = wanted[change->table] ? net_changes_.next(*change) : std::nullopt;
    if (!net) continue;
    const binlog::Row& row = net->after ? net->after : net->before;
    for (const auto& [include, columns] : uses[change->table]) {
      if (has_null(row, columns)) continue;
      const base::Hash hash = key(*include, row.table().name, !net->after, row, columns);
      const Link link{net->address, last_links_.find(hash).value_or(0)};
      links_.append({reinterpret_cast<const char*>(&link), sizeof link});
      last_links_.set(hash, links_.size() / sizeof link);
    }
  }
}

std::vector<IncludeResolver::Use> IncludeResolver::uses_of(const binlog::TableDef& table) const {
  std::vector<Use> uses;
  for (const RuleConfig& rule : config_.rules) {
    for (const Include& include : rule.includes) {
      if (include.always_query || !include.table.matches(table.name, fold_case_)) continue;
      Use& use = uses.emplace_back(Use{&include});
      for (const ColumnPair& pair : include.match) use.columns.push_back(find_column(table, pair.theirs));
    }
  }
  return uses;
}

// By the values' text, so that a number matches the same digits in a VARCHAR.
base::Hash IncludeResolver::key(const Include& include, const binlog::TableName& table, bool deleted,
                                const binlog::Row& row, std::span<const size_t> columns) {
  text_.clear();
  fmt::format_to(std::back_inserter(text_), "{} {} {}{}{}", fmt::ptr(&include), deleted, table.database, '\0',
                 table.table);
  for (const size_t column : columns) append_text(text_ += '\0', row.value(column, scratch_));
  return base::hash_bytes(text_);
}

}  // namespace connector
