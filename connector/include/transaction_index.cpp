#include "connector/include/transaction_index.h"

#include <algorithm>
#include <cstring>
#include <ranges>

namespace connector {

TransactionIndex::TransactionIndex(const Config& config, std::stop_token stop)
    : config_(config),
      stop_(std::move(stop)),
      net_changes_(spill_directory(config), binlog::NetChanges::Deletes::undo),
      last_links_(spill_directory(config)),
      links_(spill_directory(config)) {}

void TransactionIndex::open(const binlog::Transaction& transaction) {
  transaction_ = &transaction;
  built_ = false;
}

bool TransactionIndex::has_rows(const CompiledInclude& include, const binlog::Row& parent, bool deleted) {
  return last_link(include, parent, deleted) != 0;
}

std::optional<binlog::RowSet> TransactionIndex::find(const CompiledInclude& include, const binlog::Row& parent,
                                                     bool deleted) {
  const bool one = include.config().one;
  found_.clear();
  for (Link link{.earlier = last_link(include, parent, deleted)}; link.earlier != 0;) {
    if (found_.size() > kMostIncludedRows) break;
    std::memcpy(&link, links_.read((link.earlier - 1) * sizeof link, sizeof link, text_).data(), sizeof link);
    if (one) found_.clear();
    found_.push_back(link.row);
  }
  std::optional<binlog::RowSet> rows;
  for (const binlog::ChangeAddress address : found_ | std::views::reverse) {
    cursor_.seek(address);
    const binlog::Change& change = *cursor_.next();
    if (!rows) rows.emplace(transaction_->rows.tables()[change.table].definition, binlog::Row::Origin::log);
    rows->add(deleted ? change.before : change.after);
    if (rows->bytes() > kMostIncludedMemory) break;
  }
  return rows;
}

uint64_t TransactionIndex::last_link(const CompiledInclude& include, const binlog::Row& parent, bool deleted) {
  if (has_null(parent, include.parent_columns())) return 0;
  if (!std::exchange(built_, true)) build(include.parent().naming());
  const auto use = std::ranges::find_if(uses_, [&](const Use& each) {
    return each.include == &include.config() && each.match.table()->name == include.table();
  });
  return use == uses_.end() ? 0 : last_links_.find(key(*use, deleted, parent, include.parent_columns())).value_or(0);
}

void TransactionIndex::build(const Naming& naming) {
  last_links_.clear();
  links_.resize(0);
  uses_.clear();
  const binlog::RowLog& log = transaction_->rows;
  std::vector<bool> wanted(log.tables().size());
  for (size_t table = 0; table < wanted.size(); ++table) {
    const binlog::TablePtr& definition = log.tables()[table].definition;
    for (const RuleConfig& rule : config_.rules) {
      for (const Include& include : rule.includes) {
        if (include.always_query || !include.table.matches(definition->name, naming.fold_case)) continue;
        uses_.push_back({&include, table, MatchColumns(naming, rule, include, definition)});
        wanted[table] = true;
      }
    }
  }
  if (uses_.empty()) return;
  net_changes_.open(log, wanted, stop_);
  cursor_.open(log);
  while (const binlog::Change* change = cursor_.next()) {
    const auto net = wanted[change->table] ? net_changes_.next(*change) : std::nullopt;
    if (!net) continue;
    const binlog::Row& row = net->after ? net->after : net->before;
    for (const Use& use : uses_) {
      if (use.table != change->table || has_null(row, use.match.columns())) continue;
      const base::Hash hash = key(use, !net->after, row, use.match.columns());
      const Link link{net->address, last_links_.find(hash).value_or(0)};
      links_.append({reinterpret_cast<const char*>(&link), sizeof link});
      last_links_.set(hash, links_.size() / sizeof link);
    }
  }
}

base::Hash TransactionIndex::key(const Use& use, bool deleted, const binlog::Row& row,
                                 std::span<const size_t> columns) {
  const size_t kind = 2 * (&use - uses_.data()) + (deleted ? 1 : 0);
  text_.assign(reinterpret_cast<const char*>(&kind), sizeof kind);
  use.match.append_key(text_, row, columns);
  return base::hash_bytes(text_);
}

}  // namespace connector
