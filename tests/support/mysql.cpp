#include "tests/support/mysql.h"

#include <fmt/core.h>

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

}  // namespace

std::string mysql_url(uint16_t port) { return fmt::format("mysql://{}:{}@127.0.0.1:{}", kUser, kPassword, port); }

MySql::MySql(const Strings& flags) : port_(free_port()), flags_(kTestFlags + flags) {
  start();
  sql({"SET sql_log_bin = 0", fmt::format("CREATE USER {} IDENTIFIED BY '{}'", kUser, kPassword),
       fmt::format("GRANT SELECT, REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO {}", kUser), "SET sql_log_bin = 1"});
}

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
  sql({fmt::format("CHANGE REPLICATION SOURCE TO SOURCE_HOST = '127.0.0.1', SOURCE_PORT = {}, SOURCE_USER = 'root', "
                   "SOURCE_CONNECT_RETRY = 1, SOURCE_RETRY_COUNT = 600, SOURCE_SSL = 1, "
                   "SOURCE_AUTO_POSITION = {}, SOURCE_DELAY = {}",
                   source.port(), value("SELECT @@gtid_mode = 'ON'"), delay.count()),
       "START REPLICA"});
}

void MySql::catch_up_with(MySql& source) {
  const auto end = source.log_status();
  eventually("the replica to catch up", [&] {
    const auto status = query("SHOW REPLICA STATUS");
    return status.at(0, "Relay_Source_Log_File") == end.at(0, "File") &&
           std::stoull(status.at(0, "Exec_Source_Log_Pos")) >= std::stoull(end.at(0, "Position"));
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

binlog::Result MySql::log_status() {
  return query(root().version() >= 80200 ? "SHOW BINARY LOG STATUS" : "SHOW MASTER STATUS");
}

}  // namespace support
