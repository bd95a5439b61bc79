#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "binlog/client/session.h"
#include "binlog/wire/position.h"

namespace binlog {

// Questions about a server, in the words that its version understands. They throw as Session does.

// The global settings that matter here, as they were when they were read.
class ServerSettings {
 public:
  explicit ServerSettings(Session& session);

  // Empty for a variable that this server does not have.
  std::string operator[](const std::string& name) const;
  std::string uuid() const { return (*this)["server_uuid"]; }
  uint32_t server_id() const { return std::stoul((*this)["server_id"]); }
  bool gtids() const { return (*this)["gtid_mode"] == "ON"; }
  bool fold_case() const { return (*this)["lower_case_table_names"] != "0"; }
  // 0 if logs do not expire.
  std::chrono::seconds log_retention() const;

 private:
  std::map<std::string, std::string> values_;
};

struct LogStatus {
  FilePosition end;  // of what is written, which is not yet all committed
  std::vector<std::string> only_databases;
  std::vector<std::string> ignored_databases;
};
// Throws Rebuff if the server has no log.
LogStatus log_status(Session& session);

// The end of each log file that the server keeps, oldest first.
std::vector<FilePosition> list_logs(Session& session);

GtidSet executed_gtids(Session& session);
GtidSet purged_gtids(Session& session);

// One source that a replica follows. Its positions are in that source's files.
struct Channel {
  std::string name;
  std::string source_uuid;  // empty until it has connected once
  FilePosition received;
  FilePosition applied;
  bool applying = false;
  uint32_t source_id = 0;
  GtidSet retrieved;               // since its relay log began
  FilePosition next_in_relay_log;  // what follows `applied`, in the replica's own files
};
// None on a primary.
std::vector<Channel> replica_channels(Session& session);

// Waits at most `patience` for a replica to apply up to `position`, and says whether it has.
bool wait_until_applied(Session& session, const Channel& channel, const FilePosition& position,
                        std::chrono::duration<double> patience);
bool wait_until_executed(Session& session, const GtidSet& gtids, std::chrono::duration<double> patience);

}  // namespace binlog
