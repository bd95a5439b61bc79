#include "binlog/client/server.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "base/rebuff.h"

namespace binlog {
namespace {

std::vector<std::string> split_list(const std::string& text) {
  std::vector<std::string> items;
  std::istringstream in(text);
  for (std::string item; std::getline(in, item, ',');) items.push_back(item);
  return items;
}

GtidSet read_gtids(Session& session, std::string_view sql) {
  auto gtids = GtidSet::parse(session.value(sql));
  if (!gtids) throw Malformed(fmt::format("`{}` did not give a GTID set", sql));
  return *gtids;
}

// The server takes a timeout of 0 to mean for ever.
double timeout(std::chrono::duration<double> patience) { return std::max(patience.count(), 0.001); }

}  // namespace

ServerSettings::ServerSettings(Session& session) {
  const Result result = session.query(
      "SHOW GLOBAL VARIABLES WHERE Variable_name IN ('version', 'server_uuid', 'server_id', 'gtid_mode', "
      "'lower_case_table_names', 'log_bin', 'binlog_format', 'binlog_row_image', 'binlog_row_metadata', "
      "'log_replica_updates', 'replica_preserve_commit_order', 'replica_parallel_workers', "
      "'performance_schema', 'binlog_expire_logs_seconds', 'binlog_expire_logs_auto_purge', 'sync_binlog', "
      "'read_only')");
  for (const auto& row : result.rows) values_[row[0]] = row[1];
}

std::string ServerSettings::operator[](const std::string& name) const {
  const auto found = values_.find(name);
  return found == values_.end() ? "" : found->second;
}

std::chrono::seconds ServerSettings::log_retention() const {
  const bool purges = (*this)["binlog_expire_logs_auto_purge"] != "OFF";
  return std::chrono::seconds(purges ? std::stoll("0" + (*this)["binlog_expire_logs_seconds"]) : 0);
}

LogStatus log_status(Session& session) {
  const Result status = session.query(session.version() >= 80200 ? "SHOW BINARY LOG STATUS" : "SHOW MASTER STATUS");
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

GtidSet executed_gtids(Session& session) { return read_gtids(session, "SELECT @@GLOBAL.gtid_executed"); }

GtidSet purged_gtids(Session& session) { return read_gtids(session, "SELECT @@GLOBAL.gtid_purged"); }

std::vector<Channel> replica_channels(Session& session) {
  const Result status = session.query("SHOW REPLICA STATUS");
  std::vector<Channel> channels;
  channels.reserve(status.rows.size());
  for (size_t i = 0; i < status.rows.size(); ++i) {
    channels.push_back({status.at(i, "Channel_Name"),
                        status.at(i, "Source_UUID"),
                        {status.at(i, "Source_Log_File"), std::stoull(status.at(i, "Read_Source_Log_Pos"))},
                        {status.at(i, "Relay_Source_Log_File"), std::stoull(status.at(i, "Exec_Source_Log_Pos"))},
                        status.at(i, "Replica_SQL_Running") == "Yes",
                        static_cast<uint32_t>(std::stoul(status.at(i, "Source_Server_Id"))),
                        GtidSet::parse(status.at(i, "Retrieved_Gtid_Set")).value_or(GtidSet()),
                        {status.at(i, "Relay_Log_File"), std::stoull(status.at(i, "Relay_Log_Pos"))}});
  }
  return channels;
}

bool wait_until_applied(Session& session, const Channel& channel, const FilePosition& position,
                        std::chrono::duration<double> patience) {
  if (channel.applied.covers(position)) return true;
  // NULL while it is not applying, and -1 on a timeout.
  const std::string events =
      session.value(fmt::format("SELECT SOURCE_POS_WAIT({}, {}, {:.3f}, {})", quote_text(position.file),
                                position.offset, timeout(patience), quote_text(channel.name)));
  return !events.empty() && events != "-1";
}

bool wait_until_executed(Session& session, const GtidSet& gtids, std::chrono::duration<double> patience) {
  return session.value(fmt::format("SELECT WAIT_FOR_EXECUTED_GTID_SET({}, {:.3f})", quote_text(gtids.text()),
                                   timeout(patience))) == "0";
}

}  // namespace binlog
