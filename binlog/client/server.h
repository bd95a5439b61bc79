#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "binlog/client/session.h"
#include "binlog/wire/position.h"

namespace binlog {

// Questions about a server, in the words that its version understands. All throw as Session does.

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

inline std::string server_uuid(Session& session) { return session.flavor().server_uuid(session); }
inline GtidSet executed_gtids(Session& session) { return session.flavor().executed_gtids(session); }
inline GtidSet purged_gtids(Session& session) { return session.flavor().purged_gtids(session); }

// None on a primary.
inline std::vector<Channel> replica_channels(Session& session) { return session.flavor().channels(session); }

// The ids of the XA branches that are prepared, as the log spells them.
std::set<std::string> prepared_branches(Session& session);

// Waits at most `patience` for a replica to apply up to `position`, and says whether it has.
bool wait_until_applied(Session& session, const Channel& channel, const FilePosition& position,
                        std::chrono::duration<double> patience);

}  // namespace binlog
