#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "binlog/client/dialect.h"
#include "binlog/wire/position.h"

namespace binlog {

class Session;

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

// How one kind and version of server is asked. Immutable. Calls that take a session throw as it does.
class Flavor {
 public:
  using Patience = std::chrono::duration<double>;

  // `version` is what the server says in its greeting.
  static std::shared_ptr<const Flavor> of(std::string_view version);
  explicit Flavor(const Dialect& dialect) : dialect_(dialect) {}
  Flavor(const Flavor&) = delete;
  Flavor& operator=(const Flavor&) = delete;
  virtual ~Flavor() = default;

  const Dialect& dialect() const { return dialect_; }

  // Assignments to append to the SET that each Session starts with.
  virtual std::string_view session_settings() const = 0;
  // A statement that honours its MAX_EXECUTION_TIME hint. The result may borrow `scratch`.
  virtual std::string_view with_time_limit(std::string_view sql, std::string& scratch) const = 0;
  // For a message: how to give a global variable a value that lasts.
  std::string lasting_setting(std::string_view name, std::string_view value) const;

  // Gives the server's variables the names and the meanings that they have in MySQL 8.4.
  virtual void translate(std::map<std::string, std::string>& settings) const = 0;
  virtual std::string server_uuid(Session& session) const = 0;
  // None on a primary.
  virtual std::vector<Channel> channels(Session& session) const = 0;

  // `owned` are those that are being committed, and may be in the log before they are `executed`.
  virtual GtidSet executed_gtids(Session& session) const = 0;
  virtual GtidSet owned_gtids(Session& session) const = 0;
  virtual GtidSet purged_gtids(Session& session) const = 0;
  // All that a user means by a set in the server's notation.
  virtual GtidSet implied_by(Session& session, const GtidSet& gtids) const = 0;
  // Whether the transactions can be read, after waiting for `patience` at most.
  virtual bool wait_until_executed(Session& session, const GtidSet& gtids, Patience patience) const = 0;

  // Readies a session for a dump after `gtids`. Returns the encoded set if the dump's request must carry it.
  virtual std::optional<std::string> prepare_dump(Session& session, const GtidSet* gtids) const = 0;

 private:
  Dialect dialect_;
};

std::shared_ptr<const Flavor> mysql_flavor(unsigned version);
std::shared_ptr<const Flavor> mariadb_flavor(unsigned version);

}  // namespace binlog
