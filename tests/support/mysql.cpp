#include "tests/support/mysql.h"

#include <fmt/core.h>

#include <cstdlib>
#include <cstring>

#include "tests/support/port.h"

namespace support {
namespace {

// Small and quick. Commits still outlive a killed server, though not a power cut.
const Strings kTestFlags{"--innodb-buffer-pool-size=64M",
                         "--innodb-flush-log-at-trx-commit=2",
                         "--sync-binlog=0",
                         "--innodb-doublewrite=OFF",
                         "--innodb-use-native-aio=OFF",
                         "--innodb-buffer-pool-load-at-startup=OFF",
                         "--innodb-log-writer-threads=OFF",
                         "--performance-schema-digests-size=100",
                         "--performance-schema-error-size=0"};

std::string_view picked_server() {
  const char* version = std::getenv("AFTERCOMMIT_MYSQL");
  return version == nullptr ? "" : version;
}

}  // namespace

bool is_mariadb() { return picked_server() == "mariadb"; }
bool is_mysql_5() { return picked_server() == "5.7"; }
bool is_mysql_9() { return picked_server() == "9"; }

std::string mysql_url(uint16_t port) { return fmt::format("mysql://{}:{}@127.0.0.1:{}", kUser, kPassword, port); }

MySql::MySql(const Strings& flags) : port_(free_port()), flags_(kTestFlags + flags) {
  start();
  sql({"SET sql_log_bin = 0", fmt::format("CREATE USER {} IDENTIFIED BY '{}'", kUser, kPassword),
       fmt::format("GRANT SELECT, {} ON *.* TO {}", root().dialect().replication_grants, kUser),
       "SET sql_log_bin = 1"});
}

void MySql::sql(std::string_view statement) {
  std::string text(statement);
  if (root().dialect().replica == "slave") {
    for (const auto& [word, old] : {std::pair("REPLICATION SOURCE", "MASTER"),
                                    {"START REPLICA", "START SLAVE"},
                                    {"STOP REPLICA", "STOP SLAVE"},
                                    {"RESET REPLICA", "RESET SLAVE"},
                                    {" SOURCE_", " MASTER_"},
                                    {"semi_sync_source", "semi_sync_master"}}) {
      for (size_t at = 0; (at = text.find(word, at)) != std::string::npos;) text.replace(at, std::strlen(word), old);
    }
  }
  root().execute(text);
}

std::string MySql::gtid_position() { return "gtid:" + root().flavor().executed_gtids(root()).text(); }

void MySql::sql(std::initializer_list<std::string_view> statements) {
  for (const auto statement : statements) sql(statement);
}

binlog::Session MySql::session() const { return {{.host = "127.0.0.1", .port = port_, .user = "root"}, {}, 10min}; }

std::string MySql::run_file(const std::string& path, const Strings& client_flags) const {
  return run_tool(Strings{project_file("scripts/server"), "sql", std::to_string(port_), "--comments"} + client_flags,
                  {.input = path});
}

std::string MySql::file_position() {
  const auto status = log_status();
  return status.at(0, "File") + ':' + status.at(0, "Position");
}

void MySql::purge_logs() {
  sql("FLUSH BINARY LOGS");
  // A file stays for as long as the thread of a reader that has just gone still has it open.
  eventually("the logs to be purged", [&] {
    sql(fmt::format("PURGE BINARY LOGS TO '{}'", log_status().at(0, "File")));
    return query("SHOW BINARY LOGS").rows.size() == 1;
  });
}

void MySql::replicate_from(const MySql& source, std::chrono::seconds delay) {
  if (is_mariadb()) {
    return sql({"SET GLOBAL gtid_slave_pos = @@gtid_binlog_pos",
                fmt::format("CHANGE MASTER TO MASTER_HOST = '127.0.0.1', MASTER_PORT = {}, MASTER_USER = 'root', "
                            "MASTER_CONNECT_RETRY = 1, MASTER_USE_GTID = slave_pos, MASTER_DELAY = {}",
                            source.port(), delay.count()),
                "START SLAVE"});
  }
  sql({fmt::format("CHANGE REPLICATION SOURCE TO SOURCE_HOST = '127.0.0.1', SOURCE_PORT = {}, SOURCE_USER = 'root', "
                   "SOURCE_CONNECT_RETRY = 1, SOURCE_RETRY_COUNT = 600, SOURCE_SSL = {}, "
                   "SOURCE_AUTO_POSITION = {}, SOURCE_DELAY = {}",
                   source.port(), is_mysql_5() ? 0 : 1, value("SELECT @@gtid_mode = 'ON'"), delay.count()),
       "START REPLICA"});
}

void MySql::catch_up_with(MySql& source) {
  const auto end = source.log_status();
  eventually("the replica to catch up", [&] {
    const binlog::FilePosition applied = root().flavor().channels(root()).at(0).applied;
    return applied.file == end.at(0, "File") && applied.offset >= std::stoull(end.at(0, "Position"));
  });
}

void MySql::kill() {
  root_.reset();
  process_.value().kill();
}

void MySql::stop() {
  root_.reset();
  process_.value().stop();
}

void MySql::start(const Strings& more_flags) {
  process_.emplace(Strings{project_file("scripts/server"), "mysql", dir_.path(), std::to_string(port_)} + flags_ +
                   more_flags);
  // The first start on a machine may download the server.
  process_->wait_until(
      "MySQL to start", [&] { return occurrences(process_->log(), "ready for connections") > 0; }, 10min);
}

binlog::Session& MySql::root() { return root_ ? *root_ : root_.emplace(session()); }

binlog::Result MySql::log_status() { return query(root().dialect().log_status); }

}  // namespace support
