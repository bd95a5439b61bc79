#include "connector/writeback/writer.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/rebuff.h"
#include "binlog/client/server.h"
#include "binlog/schema/information_schema.h"
#include "connector/config/times.h"
#include "connector/rules/writeback_plan.h"

namespace connector {
namespace {

constexpr std::chrono::seconds kIndexesLast{10};
constexpr unsigned kNoSuchIndex = 1176;

// By any other index than `key_index`, or by a scan, the statement would wait for other rows' locks.
std::string sql_of(const binlog::TableName& table, std::string_view key_index, const Writer::Statement& statement,
                   std::string_view rows) {
  const std::string name = quote_name(table);
  const std::string where = fmt::format("WHERE {} AND {}", rows, statement.condition);
  if (!statement.action.empty()) {
    return fmt::format("UPDATE {} {} SET {} {}", name, force_index(key_index), statement.action, where);
  }
  // DELETE takes its hint only in a comment, which a name must not end.
  std::string hint = fmt::format("INDEX({} {})", binlog::quote_name(table.table), binlog::quote_name(key_index));
  if (key_index.empty() || hint.find("*/") != std::string::npos) hint.clear();
  return fmt::format("DELETE /*+ {} */ FROM {} {}", hint, name, where);
}

}  // namespace

Writer::Writer(const Config& config, const std::stop_token& stop)
    : config_(config), session_(writer_endpoint(config.source), stop) {
  // A primary that was promoted may keep a stopped channel; that it is the writer must then be said outright.
  const auto channels = replica_channels(session_);
  if (std::ranges::any_of(channels, [&](const auto& channel) { return channel.applying || !config.source.writer; })) {
    throw base::Rebuff(
        fmt::format("mark_sent and resend need the primary, and {} is a replica", session_.endpoint().label()),
        R"(set writer = "mysql://user@primary:3306" in [source])");
  }
  session_.execute(
      "SET sql_mode = 'STRICT_ALL_TABLES' /*!80001 ',TIME_TRUNCATE_FRACTIONAL' */, innodb_lock_wait_timeout = 1, "
      "lock_wait_timeout = 1");
  session_.execute("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED, READ WRITE");
}

binlog::TablePtr Writer::table(const binlog::TableName& name) {
  if (const auto found = tables_.find(name); found != tables_.end()) return found->second;
  const auto tables = read_tables(session_, {&name, 1});
  return tables.empty() ? nullptr : tables_[name] = tables.front();
}

std::vector<std::string> Writer::change(const binlog::TableName& table, std::span<const std::string> key_columns,
                                        std::span<const std::string> keys, const Statement& statement) {
  if (!session_.dialect().has_table_values) refuse_timestamp_key(table, key_columns);
  const KeyList list(key_columns, keys);
  Rows pending = list.distinct();
  for (bool may_be_stale = true; !pending.empty(); may_be_stale = false) {
    try {
      change_in_turns(table, list, statement, pending);
      break;
    } catch (const binlog::SqlError& error) {
      session_.execute("ROLLBACK");
      // As during a failover.
      if (error.read_only()) throw base::Outage(error.what());
      if (error.contended()) break;
      locks_.erase(table);
      if (error.timed_out()) break;
      if (!may_be_stale || (!error.missing() && error.code() != kNoSuchIndex)) throw;
    }
  }
  return list.keys_of(pending);
}

void Writer::rehearse(const binlog::TableName& table, const Statement& statement) {
  session_.query("EXPLAIN " + sql_of(table, "", statement, "FALSE"));
}

RowLocks& Writer::locks_of(const binlog::TableName& table) {
  const auto now = std::chrono::steady_clock::now();
  std::erase_if(locks_, [&](const auto& entry) { return now - entry.second.read_at() > kIndexesLast; });
  return locks_.try_emplace(table, session_, table).first->second;
}

void Writer::change_in_turns(const binlog::TableName& table, const KeyList& keys, const Statement& statement,
                             Rows& pending) {
  // The zone's offset changes with the seasons.
  if (std::string zone = sql_time_zone(config_.source.time_zone); zone != time_zone_) {
    session_.execute("SET time_zone = " + zone);
    time_zone_ = std::move(zone);
  }
  for (const Rows& rows : turns_[table].divide(keys, pending)) {
    if (session_.dialect().skips_locked_rows) {
      change_free_rows(table, keys, rows, statement, pending);
    } else {
      for (const size_t row : rows) change_one_row(table, keys, row, statement, pending);
    }
  }
}

// Since it may wait for this row's locks, it holds no other row's meanwhile.
void Writer::change_one_row(const binlog::TableName& table, const KeyList& keys, size_t row, const Statement& statement,
                            Rows& pending) {
  try {
    change_free_rows(table, keys, {row}, statement, pending);
  } catch (const binlog::SqlError& error) {
    if (error.contended()) turns_[table].put_back(keys, {row});
    throw;
  }
}

// The literal of such a key has a time zone.
void Writer::refuse_timestamp_key(const binlog::TableName& name, std::span<const std::string> key_columns) {
  const binlog::TablePtr definition = table(name);
  for (const std::string& key : key_columns) {
    const std::optional<size_t> column = definition ? definition->find(key) : std::nullopt;
    if (!column || definition->columns[*column].type != binlog::ColumnType::timestamp) continue;
    throw base::Fault(
        fmt::format("this server cannot find a row of {} by {}, a TIMESTAMP in its key", name.text(), key),
        "take mark_sent and resend out of its rules, or give the table another key");
  }
}

void Writer::change_free_rows(const binlog::TableName& table, const KeyList& keys, const Rows& rows,
                              const Statement& statement, Rows& pending) {
  RowLocks& locks = locks_of(table);
  Turns& turns = turns_[table];
  const auto finish = [&](const Rows& done) {
    pending = without(pending, done);
    turns.forget(keys, done);
  };

  session_.execute("BEGIN");
  const Rows ours = locks.take(session_, keys, rows, statement.assigned);
  if (!ours.empty()) {
    try {
      session_.execute(sql_of(table, locks.key_index(keys), statement, keys.in(ours)) +
                       locks.change_order(keys, statement.assigned));
    } catch (const binlog::SqlError& error) {
      if (error.contended()) turns.put_back(keys, ours);
      throw;
    }
    session_.execute("SAVEPOINT " + own_savepoint(config_.name));
  }
  session_.execute("COMMIT");
  finish(ours);
  finish(locks.absent(session_, keys, without(rows, ours)));
}

}  // namespace connector
