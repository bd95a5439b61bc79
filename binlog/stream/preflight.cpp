#include "binlog/stream/preflight.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace binlog {
namespace {

struct Need {
  std::string name;
  const char* value;
  const char* why;
  std::string fix;
};

void require_setting(const Source& source, const Need& need, std::vector<base::Fault>& problems) {
  const std::string value = source.settings()[need.name];
  if (value == need.value) return;
  problems.emplace_back(
      fmt::format("{} is {} on {}; {} is needed {}", need.name, value, source.endpoint().label(), need.value, need.why),
      need.fix);
}

void check_database_filters(Source& source, std::span<const TableName> tables, std::vector<base::Fault>& problems) {
  const LogStatus status = log_status(source.session());
  std::set<std::string> databases;
  for (const TableName& table : tables) databases.insert(table.database);
  for (const std::string& database : databases) {
    const bool only_some = !status.only_databases.empty();
    const auto& listed = only_some ? status.only_databases : status.ignored_databases;
    if ((std::ranges::find(listed, database) != listed.end()) == only_some) continue;
    const char* option = only_some ? "binlog-do-db" : "binlog-ignore-db";
    problems.emplace_back(
        fmt::format("{} keeps the database {} out of the log of {}", option, database, source.endpoint().label()),
        fmt::format("remove {} from the server's options, and restart it", option));
  }
}

}  // namespace

void require_supported(const Source& source) {
  if (!source.dialect().is_supported) {
    throw base::Fault(fmt::format("{} runs {} {}, which is not supported", source.endpoint().label(),
                                  source.dialect().product, source.settings()["version"]),
                      "read from MySQL 5.7 or later, or from MariaDB 10.5 or later");
  }
  if (const std::string engine = source.settings()["binlog_storage_engine"]; !engine.empty()) {
    throw base::Fault(fmt::format("{} keeps its log in {}, which is not supported", source.endpoint().label(), engine),
                      "start the server without binlog_storage_engine");
  }
}

void rebuff_if_idle_without_log(Source& source) {
  if (source.settings()["log_bin"] == "ON") return;
  Session& session = source.session();
  // A reader of shared storage has its writer's log elsewhere. A replica's writes would be missing from its own.
  const bool shares_storage = session.value("SELECT @@innodb_read_only") == "1";
  const Result writes = session.query(
      fmt::format("SHOW GLOBAL STATUS WHERE Value <> '0' AND Variable_name IN ({}, 'Com_xa_commit', 'Com_truncate', "
                  "'Com_alter_table', 'Com_rename_table', 'Com_drop_table', 'Com_drop_db')",
                  source.dialect().row_counters));
  if (shares_storage || writes.rows.empty()) log_status(session);
}

std::vector<base::Fault> log_omissions(Source& source, std::span<const TableName> tables) {
  std::vector<base::Fault> problems;
  require_setting(source, {"log_bin", "ON", "to have a log at all", "start the server with --log-bin"}, problems);
  if (!replica_channels(source.session()).empty()) {
    require_setting(
        source,
        {fmt::format("log_{}_updates", source.dialect().replica), "ON", "for a replica to log what it applies",
         fmt::format("start the server with --log-{}-updates=ON, or point source.url at the primary",
                     source.dialect().replica)},
        problems);
  }
  if (source.settings()["log_bin"] == "ON") check_database_filters(source, tables, problems);
  return problems;
}

std::vector<base::Fault> source_problems(Source& source, std::span<const TableName> tables) {
  std::vector<base::Fault> problems;
  try {
    problems = log_omissions(source, tables);
  } catch (const SqlError& error) {
    problems.push_back(error);
  }
  const auto fix = [&](std::string_view name, std::string_view value) {
    return source.flavor().lasting_setting(name, value) + "  (applies to new sessions)";
  };
  require_setting(source, {"binlog_format", "ROW", "to see the rows", fix("binlog_format", "'ROW'")}, problems);
  require_setting(source, {"binlog_row_image", "FULL", "to see every column", fix("binlog_row_image", "'FULL'")},
                  problems);
  return problems;
}

std::vector<std::string> source_warnings(Source& source) {
  std::vector<std::string> warnings;
  const ServerSettings& settings = source.settings();
  const std::string replica(source.dialect().replica);
  if (settings[replica + "_preserve_commit_order"] == "OFF" && settings[replica + "_parallel_workers"] != "0" &&
      !replica_channels(source.session()).empty()) {
    warnings.push_back(fmt::format(
        "{}_preserve_commit_order is OFF on {}, so unrelated transactions may come in another order than on its "
        "primary",
        replica, source.endpoint().label()));
  }
  return warnings;
}

}  // namespace binlog
