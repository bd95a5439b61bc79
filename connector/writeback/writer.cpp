#include "connector/writeback/writer.h"

#include <fmt/format.h>

#include <algorithm>

#include "binlog/client/server.h"
#include "binlog/schema/information_schema.h"
#include "binlog/sql/literal.h"
#include "connector/config/times.h"
#include "connector/writeback/writeback_plan.h"

namespace connector {
namespace {

constexpr size_t kRowsPerStatement = 1000;

std::string sql_of(const binlog::TableName& table, const Writer::Statement& statement, std::string_view rows) {
  const std::string name = quote_name(table);
  return fmt::format("{} WHERE {} AND {}",
                     statement.action.empty() ? "DELETE FROM " + name : "UPDATE " + name + " SET " + statement.action,
                     rows, statement.condition);
}

}  // namespace

const binlog::Endpoint& writer_endpoint(const SourceConfig& source) {
  return source.writer ? *source.writer : source.endpoint;
}

Writer::Writer(const Config& config, const std::stop_token& stop)
    : config_(config), session_(writer_endpoint(config.source), stop) {
  // A primary that was promoted may keep a stopped channel; that it is the writer must then be said outright.
  const auto channels = replica_channels(session_);
  if (std::ranges::any_of(channels, [&](const auto& channel) { return channel.applying || !config.source.writer; })) {
    throw base::Fault(
        fmt::format("mark_sent and resend need the primary, and {} is a replica", session_.endpoint().label()),
        R"(set writer = "mysql://user@primary:3306" in [source])");
  }
  session_.execute(
      "SET transaction_isolation = 'READ-COMMITTED', sql_mode = 'STRICT_ALL_TABLES,TIME_TRUNCATE_FRACTIONAL', "
      "innodb_lock_wait_timeout = 1, lock_wait_timeout = 1");
}

binlog::TablePtr Writer::table(const binlog::TableName& name) {
  if (const auto found = tables_.find(name); found != tables_.end()) return found->second;
  const auto tables = read_tables(session_, {&name, 1});
  return tables.empty() ? nullptr : tables_[name] = tables.front();
}

std::vector<std::string> Writer::change(const binlog::TableName& table, std::span<const std::string> key_columns,
                                        std::span<const std::string> keys, const Statement& statement) {
  const size_t rows = keys.size() / key_columns.size();
  if (rows == 0) return {};
  if (rows <= kRowsPerStatement && try_change(table, binlog::sql_in(key_columns, keys), statement)) return {};
  if (rows == 1) return {keys.begin(), keys.end()};

  const size_t half = rows / 2 * key_columns.size();
  std::vector<std::string> locked = change(table, key_columns, keys.first(half), statement);
  std::ranges::move(change(table, key_columns, keys.subspan(half), statement), std::back_inserter(locked));
  return locked;
}

void Writer::rehearse(const binlog::TableName& table, const Statement& statement) {
  session_.query("EXPLAIN " + sql_of(table, statement, "FALSE"));
}

bool Writer::try_change(const binlog::TableName& table, const std::string& rows, const Statement& statement) {
  // Each time, since the zone's offset changes with the seasons.
  session_.execute("SET time_zone = " + sql_time_zone(config_.source.time_zone));
  session_.execute("BEGIN");
  try {
    session_.query(fmt::format("SELECT 1 FROM {} WHERE {} FOR UPDATE NOWAIT", quote_name(table), rows));
    session_.execute(sql_of(table, statement, rows));
    session_.execute("SAVEPOINT " + own_savepoint(config_.name));
    session_.execute("COMMIT");
    return true;
  } catch (const binlog::SqlError& error) {
    session_.execute("ROLLBACK");
    // As during a failover.
    if (error.read_only()) throw base::Outage(error.what());
    if (!error.contended()) throw;
    return false;
  }
}

}  // namespace connector
