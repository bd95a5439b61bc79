#pragma once

#include <optional>
#include <string>

#include "binlog/client/session.h"
#include "tests/support/process.h"

namespace support {

// The account that connectors use. It has SELECT, REPLICATION SLAVE and REPLICATION CLIENT, and nothing else.
inline constexpr std::string_view kUser = "cdc";
inline constexpr std::string_view kPassword = "a-password-of-over-twenty-characters";

// Flags for a server. With none it has MySQL's defaults: GTIDs off and MINIMAL metadata.
inline const Strings kGtids{"--gtid-mode=ON", "--enforce-gtid-consistency=ON"};
inline const Strings kFullMetadata{"--binlog-row-metadata=FULL"};

// The URL of kUser, with its password, at a loopback port.
std::string mysql_url(uint16_t port);

// Which server AFTERCOMMIT_MYSQL picks.
bool is_mariadb();
bool is_mysql_5();
bool is_mysql_9();

// A real MySQL server, ready when the constructor returns. AFTERCOMMIT_MYSQL picks the version. For one thread.
class MySql {
 public:
  explicit MySql(const Strings& flags = {});
  // A server that another process runs.
  explicit MySql(uint16_t port) : port_(port) {}

  uint16_t port() const { return port_; }
  std::string label() const { return "127.0.0.1:" + std::to_string(port_); }
  std::string url() const { return mysql_url(port_); }
  std::string data_file(std::string_view name) const { return dir_ / ("data/" + std::string(name)); }

  // These share one session as root, so a transaction or a SET lasts from call to call, until a restart.
  // `sql` takes the statements of replication in the words of MySQL 8.4, on any server.
  void sql(std::string_view statement);
  void sql(std::initializer_list<std::string_view> statements);
  std::string value(std::string_view query) { return root().value(query); }
  binlog::Result query(std::string_view query) { return root().query(query); }
  // A further session as root.
  binlog::Session session() const;
  // Feeds a file to the mysql client, and returns what that prints.
  std::string run_file(const std::string& path, const Strings& client_flags = {}) const;

  // The end of the log as a POS: "binlog.000001:157" or "gtid:SET".
  std::string file_position();
  std::string gtid_position();
  // Starts a new log file and removes all the others.
  void purge_logs();

  // Replicates all of the source's log, by GTID if they are on.
  void replicate_from(const MySql& source, std::chrono::seconds delay = 0s);
  void catch_up_with(MySql& source);

  void kill();
  // A clean shutdown.
  void stop();
  // Starts it again on the same port and data, this once with further flags.
  void start(const Strings& more_flags = {});

 private:
  binlog::Session& root();
  binlog::Result log_status();

  TempDir dir_;
  uint16_t port_;
  Strings flags_;
  std::optional<Process> process_;
  std::optional<binlog::Session> root_;
};

}  // namespace support
