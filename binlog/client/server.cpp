#include "binlog/client/server.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/rebuff.h"
#include "base/words.h"
#include "binlog/wire/mariadb_events.h"

namespace binlog {
namespace {

std::vector<std::string> split_list(const std::string& text) {
  if (text.empty()) return {};
  const std::vector<std::string_view> items = base::split(text, ',');
  return {items.begin(), items.end()};
}

}  // namespace

ServerSettings::ServerSettings(Session& session) {
  const Result result = session.query(
      "SHOW GLOBAL VARIABLES WHERE Variable_name IN ('version', 'server_uuid', 'server_id', 'gtid_mode', "
      "'lower_case_table_names', 'log_bin', 'binlog_format', 'binlog_row_image', 'binlog_row_metadata', "
      "'log_replica_updates', 'replica_preserve_commit_order', 'replica_parallel_workers', "
      "'performance_schema', 'binlog_expire_logs_seconds', 'binlog_expire_logs_auto_purge', 'sync_binlog', "
      "'read_only', 'log_slave_updates', 'slave_preserve_commit_order', 'slave_parallel_workers', 'expire_logs_days', "
      "'binlog_storage_engine')");
  for (const auto& row : result.rows) values_[row[0]] = row[1];
  session.flavor().translate(values_);
}

std::string ServerSettings::operator[](const std::string& name) const {
  const auto found = values_.find(name);
  return found == values_.end() ? "" : found->second;
}

std::chrono::seconds ServerSettings::log_retention() const {
  const bool purges = (*this)["binlog_expire_logs_auto_purge"] != "OFF";
  const std::chrono::seconds seconds(std::stoll("0" + (*this)["binlog_expire_logs_seconds"]));
  const std::chrono::days days(std::stoll("0" + (*this)["expire_logs_days"]));
  return !purges ? std::chrono::seconds() : seconds.count() > 0 ? seconds : days;
}

LogStatus log_status(Session& session) {
  const Result status = session.query(session.dialect().log_status);
  if (status.rows.empty()) {
    throw base::Rebuff(fmt::format("log_bin is OFF on {}", session.endpoint().label()),
                       "start the server with --log-bin");
  }
  return {{status.at(0, "File"), std::stoull(status.at(0, "Position"))},
          split_list(status.at(0, "Binlog_Do_DB")),
          split_list(status.at(0, "Binlog_Ignore_DB"))};
}

std::vector<FilePosition> list_logs(Session& session) {
  std::vector<FilePosition> logs;
  for (const auto& row : session.query("SHOW BINARY LOGS").rows) logs.push_back({row[0], std::stoull(row[1])});
  return logs;
}

std::set<std::string> prepared_branches(Session& session) {
  enum Field { format, global_size, branch_size, bytes };
  std::set<std::string> xids;
  for (const auto& row : session.query("XA RECOVER").rows) {
    const size_t size = std::min<size_t>(std::stoul(row[global_size]), row[bytes].size());
    xids.insert(xid_text(row[bytes].substr(0, size), row[bytes].substr(size), std::stoul(row[format])));
  }
  return xids;
}

bool wait_until_applied(Session& session, const Channel& channel, const FilePosition& position,
                        std::chrono::duration<double> patience) {
  if (channel.applied.covers(position)) return true;
  // NULL while the replica is not applying, and -1 on a timeout. The server takes a timeout of 0 to mean for ever.
  const std::string events = session.value(fmt::format("SELECT {}({}, {}, {:.3f}, {})", session.dialect().position_wait,
                                                       quote_text(position.file), position.offset,
                                                       std::max(patience.count(), 0.001), quote_text(channel.name)));
  return !events.empty() && events != "-1";
}

}  // namespace binlog
