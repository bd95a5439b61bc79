#include "tests/simulation/server.h"

#include <fmt/core.h>

#include <algorithm>

namespace simulation {
namespace {

constexpr uint64_t kTransactionBytes = 100;

void apply_changes(const Transaction& transaction, Tables& tables) {
  tables.resize(transaction.schemas->size());
  for (const auto& [table, before, after] : transaction.changes) {
    if (before) tables[table].erase((*before)[id]);
    if (after) tables[table][(*after)[id]] = *after;
  }
}

}  // namespace

Schema defined(Schema schema) {
  binlog::TableDef table{.name = schema.name, .key = {id}};
  for (const char* name : {schema.key_name.c_str(), "uid", "ver", "a", "v", "status", "tries", "route"}) {
    table.columns.push_back({.name = name, .size = 4});
  }
  for (int i = 0; i < schema.added_columns; ++i) table.columns.push_back({.name = fmt::format("c{}", i), .size = 4});
  schema.definition = std::make_shared<const binlog::TableDef>(std::move(table));
  return schema;
}

Server::Server(Fibers& fibers, bool gtids, Tables tables)
    : fibers_(fibers),
      gtids_(gtids),
      logged_(fibers.make_condition()),
      first_(std::move(tables)),
      latest_(first_),
      readable_(first_) {
  std::vector<Schema> schemas{defined({{"shop", "item"}}), defined({{"other", "noise"}})};
  while (schemas.size() < first_.size()) {
    schemas.push_back(defined({{"shop", fmt::format("t_{}", schemas.size() - kFirstOrders)}}));
  }
  schemas_ = first_schemas_ = std::make_shared<const std::vector<Schema>>(std::move(schemas));
}

void Server::fail_over() {
  ++generation_;
  ++uuid_[0];
  next_gtid_ = 1;
  logged_->notify_all();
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
  return {fmt::format("binlog.00000{}", 9 - generation_), 4 + index * kTransactionBytes};
}

binlog::Position Server::position_before(size_t index) const {
  if (!gtids_) return {uuid(), place_before(index)};
  binlog::GtidSet set;
  for (size_t i = 0; i < index; ++i) set.add(log_[i].gtid);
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
  if (position.gtids() == nullptr) return position.place().offset / kTransactionBytes;
  const auto is_before = [&](const Transaction& transaction) { return position.gtids()->contains(transaction.gtid); };
  return std::ranges::find_if_not(log_, is_before) - log_.begin();
}

}  // namespace simulation
