#include "tests/simulation/server.h"

#include <fmt/core.h>

#include <algorithm>

namespace simulation {
namespace {

constexpr uint64_t kTransactionBytes = 100;

void apply_changes(const Transaction& transaction, Tables& tables) {
  tables.resize(transaction.schemas->size());
  if (transaction.cleared) tables[*transaction.cleared].clear();
  for (const auto& [table, before, after] : transaction.changes) {
    if (before) tables[table].erase((*before)[id]);
    if (after) tables[table][(*after)[id]] = *after;
  }
}

}  // namespace

Schema defined(Schema schema) {
  binlog::TableDef table{.name = schema.name, .key = {id}};
  for (const char* name : {schema.key_name.c_str(), "uid", "ver", schema.a_name.c_str(), "v", "status", "tries",
                           "route", schema.secret_name.c_str()}) {
    table.columns.push_back({.name = name, .size = 4});
  }
  for (int i = 0; i < schema.added_columns; ++i) table.columns.push_back({.name = fmt::format("c{}", i), .size = 4});
  schema.definition = std::make_shared<const binlog::TableDef>(std::move(table));
  return schema;
}

Server::Server(Fibers& fibers, bool gtids, Tables tables, size_t hidden)
    : fibers_(fibers),
      gtids_(gtids),
      logged_(fibers.make_condition()),
      first_(std::move(tables)),
      latest_(first_),
      readable_(first_) {
  std::vector<Schema> schemas{defined({{"shop", "item"}}), defined({{"other", "noise"}})};
  while (schemas.size() < first_.size()) {
    schemas.push_back(defined({{"shop", fmt::format("t_{}", schemas.size() - kFirstOrders)}}));
    schemas.back().hidden = schemas.size() - 1 == hidden;
  }
  schemas_ = first_schemas_ = std::make_shared<const std::vector<Schema>>(std::move(schemas));
}

void Server::fail_over(size_t kept) {
  lose_from(kept);
  ++failovers_;
  ++uuid_[0];
  next_gtid_ = 1;
}

void Server::restore(size_t kept) {
  for (const Transaction& transaction : std::span(log_).subspan(kept)) {
    if (!transaction.is_lost && transaction.gtid.source.uuid == uuid_) --next_gtid_;
  }
  lose_from(kept);
}

void Server::lose_from(size_t first) {
  for (Transaction& transaction : std::span(log_).subspan(first)) {
    if (!std::exchange(transaction.is_lost, true)) transaction.lost_changes = std::exchange(transaction.changes, {});
    transaction.kept_before = log_[first].kept_before;
  }
  latest_ = readable_ = first_;
  readable_count_ = 0;
  for (const Transaction& transaction : log_) apply_changes(transaction, latest_);
  ++generation_;
  logged_->notify_all();
}

size_t Server::kept_before(size_t index) const {
  return index == 0 ? 0 : log_[index - 1].kept_before + (log_[index - 1].is_lost ? 0 : 1);
}

size_t Server::readable_count() {
  while (readable_count_ < log_.size() && log_[readable_count_].readable_at <= fibers_.now()) {
    apply_changes(log_[readable_count_++], readable_);
  }
  return readable_count_;
}

const Tables& Server::readable_rows() {
  readable_count();
  return readable_;
}

const std::vector<Schema>& Server::readable_schemas() {
  return readable_count() == 0 ? *first_schemas_ : *log_[readable_count_ - 1].schemas;
}

bool Server::is_table_locked(size_t table) {
  const std::vector<Schema>& readable = readable_schemas();
  return locked_tables.contains(table) || table >= readable.size() ||
         readable[table].definition != schemas()[table].definition;
}

bool Server::is_row_locked(size_t table, int32_t key) {
  const auto has_it = [&](const Change& change) {
    return change.table == table && ((change.before && (*change.before)[id] == key) || change.row()[id] == key);
  };
  const auto locks_it = [&](const Transaction& transaction) {
    return std::ranges::any_of(transaction.changes, has_it);
  };
  return locked_rows.contains({table, key}) || std::ranges::any_of(std::span(log_).subspan(readable_count()), locks_it);
}

void Server::append(Transaction transaction, std::optional<std::vector<Schema>> schemas) {
  if (schemas) schemas_ = std::make_shared<const std::vector<Schema>>(std::move(*schemas));
  transaction.schemas = schemas_;
  transaction.kept_before = kept_before(log_.size());
  transaction.gtid = {{uuid_}, next_gtid_++};
  transaction.time = fibers_.wall();
  transaction.readable_at = fibers_.now() + commit_delay;
  transaction.replicated_at = transaction.readable_at + replica_delay;
  if (!log_.empty()) {
    const Transaction& last = log_.back();
    transaction.time = std::max(transaction.time, last.time + 1us);
    transaction.readable_at = std::max(transaction.readable_at, last.readable_at);
    transaction.replicated_at = std::max({transaction.replicated_at, transaction.readable_at, last.replicated_at});
  }
  apply_changes(log_.emplace_back(std::move(transaction)), latest_);
  logged_->notify_all();
}

void Server::wait_for_more(size_t count, const std::stop_token& stop, base::Time deadline) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  logged_->wait_until(lock, stop, deadline,
                      [&, generation = generation_] { return log_.size() > count || generation_ != generation; });
}

binlog::FilePosition Server::place_before(size_t index) const {
  return {fmt::format("binlog.00000{}", 9 - failovers_), 4 + kept_before(index) * kTransactionBytes};
}

binlog::Position Server::position_before(size_t index) const {
  if (!gtids_) return {uuid(), place_before(index)};
  binlog::GtidSet set;
  for (const Transaction& transaction : std::span(log_).first(index)) {
    if (!transaction.is_lost) set.add(transaction.gtid);
  }
  return {uuid(), set};
}

binlog::Commit Server::commit_of(size_t index) const {
  const Transaction& transaction = log_[index];
  binlog::Commit commit{
      .start = place_before(index), .time_us = transaction.time.time_since_epoch().count(), .server_id = 1};
  commit.end_offset = commit.start.offset + kTransactionBytes;
  if (gtids_) commit.gtid = transaction.gtid;
  return commit;
}

size_t Server::count_before(const binlog::Position& position) const {
  const auto is_before = [&](const Transaction& transaction) {
    if (transaction.is_lost) return true;
    return position.gtids() != nullptr ? position.gtids()->contains(transaction.gtid)
                                       : transaction.kept_before < position.place().offset / kTransactionBytes;
  };
  return std::ranges::find_if_not(log_, is_before) - log_.begin();
}

}  // namespace simulation
