#include "connector/include/source_rows.h"

#include <fmt/format.h>

#include "binlog/client/session.h"

namespace connector {
namespace {

// What one query for several parents may bring.
constexpr size_t kMostSharedRows = 50'000;
constexpr size_t kMostSharedBytes = size_t{4} << 20;

base::Fault missing_table(const CompiledInclude& include) {
  return {fmt::format("there is no table {} to include rows from", include.table().text()),
          "correct the `include`, or grant SELECT on that table"};
}

}  // namespace

SourceRows::Batch& SourceRows::batch_of(const CompiledInclude& include) {
  return batches_[&include.config()][include.table()];
}

const IncludedRows* SourceRows::fetched(const CompiledInclude& include, const binlog::Row& parent) {
  Batch& batch = batch_of(include);
  if (batch.by_key.empty()) return nullptr;
  const auto found = batch.by_key.find(key(batch, parent, include.parent_columns()));
  return found == batch.by_key.end() ? nullptr : &found->second;
}

const IncludedRows& SourceRows::fetch(const CompiledInclude& include, std::span<const binlog::Row> parents) {
  const std::string table = include.table().text();
  const auto waiting = status_.blocked(fmt::format("the rows of {} to include", table), holds_);
  Batch& batch = batch_of(include);
  for (bool is_fresh = false;;) {
    try {
      if (try_fetch(include, parents, batch)) return *fetched(include, parents.front());
    } catch (const binlog::SqlError& error) {
      if (error.timed_out()) throw base::Outage(fmt::format("the rows of {} to include: {}", table, error.what()));
      // A missing column may come of DDL that the stream has yet to reach.
      if (!error.contended() && (!error.missing() || std::exchange(is_fresh, true))) throw;
      if (error.contended()) waiting.say(fmt::format("a lock on {} to be released", table));
      definitions_.erase(include.table());
    }
  }
}

bool SourceRows::try_fetch(const CompiledInclude& include, std::span<const binlog::Row> parents, Batch& batch) {
  batch.by_key.clear();
  batch.rows.reset();
  const binlog::TablePtr& table = partner(include);
  if (!table) throw missing_table(include);
  const MatchColumns& match =
      batch.match.emplace(include.parent().naming(), include.parent().rule(), include.config(), table);
  binlog::TableReader::Lookup lookup{match.table(), match.columns()};
  std::unordered_map<std::string, IncludedRows> by_key(parents.size());
  for (const binlog::Row& parent : parents.first(std::min(parents.size(), batch.most_parents))) {
    if (!by_key.try_emplace(key(batch, parent, include.parent_columns()), match.table()).second) continue;
    match.append_literals(lookup.literals, parent, include.parent_columns());
  }
  const bool alone = by_key.size() == 1;
  const bool one = include.config().one;
  lookup.most_rows = !alone ? kMostSharedRows : one ? 1 : kMostIncludedRows + 1;
  lookup.most_bytes = alone ? kMostIncludedMemory : kMostSharedBytes;
  const binlog::RowSet& rows = batch.rows.emplace(tables_.find(lookup));
  const bool cut_short = rows.size() >= lookup.most_rows || rows.bytes() > lookup.most_bytes;
  if (cut_short && !alone) {
    batch.most_parents = std::max<size_t>(by_key.size() / 4, 1);
    return false;
  }

  for (size_t i = 0; i < rows.size(); ++i) {
    const auto parent = alone ? by_key.begin() : by_key.find(key(batch, rows[i], match.columns()));
    if (parent == by_key.end()) {
      // The server has coerced a value, as it takes '7 up' for 7, so only it can tell whose row this is.
      batch.most_parents = 1;
      return false;
    }
    parent->second.rows.push_back(rows[i]);
  }
  if (alone) by_key.begin()->second.over_limit = cut_short && !one;
  if (rows.size() < kMostSharedRows / 4 && rows.bytes() < kMostSharedBytes / 4) {
    batch.most_parents = std::min(2 * batch.most_parents, kMostParents);
  }
  batch.by_key = std::move(by_key);
  return true;
}

const binlog::TablePtr& SourceRows::partner(const CompiledInclude& include) {
  const binlog::TableName& name = include.table();
  if (const auto found = definitions_.find(name); found != definitions_.end()) return found->second;
  const auto waiting = status_.blocked(fmt::format("the source to describe {}", name.text()), holds_);
  binlog::TablePtr table = tables_.definition(name);
  if (!table && tables_.definition(include.parent().definition().name)) throw missing_table(include);
  return definitions_[name] = std::move(table);
}

const std::string& SourceRows::key(const Batch& batch, const binlog::Row& row, std::span<const size_t> columns) {
  key_.clear();
  batch.match->append_key(key_, row, columns);
  return key_;
}

}  // namespace connector
