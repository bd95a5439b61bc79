#pragma once

#include <string>
#include <string_view>

#include "binlog/wire/control_events.h"
#include "binlog/wire/log_writer.h"
#include "binlog/wire/mariadb_events.h"
#include "binlog/wire/payload.h"

namespace binlog {

// What an event is to its transaction.
enum class Role : uint8_t {
  between,  // it belongs to none
  start,
  other,  // it needs no attention, though it may end the transaction
  statement,
  savepoint,
  rollback_to_savepoint,
  table_map,
  rows,
  incident,
};

// How an event ends its transaction.
enum class Ending : uint8_t { none, commit, rollback, xa_prepare, xa_commit, xa_rollback };

struct LogEntry {
  Event event;
  uint64_t offset = 0;  // where it starts in its file; in a compressed transaction, where the payload does
  Role role = Role::between;
  Ending ending = Ending::none;
  Query query;  // of a statement; for the two savepoint roles, `sql` is the savepoint's name as it was logged
};

// Follows the events of a dump: checksums, files, 64-bit offsets, compression, and where transactions begin and end.
// Does no I/O. One thread. It throws a Fault for anything that it does not understand.
class LogParser {
 public:
  // Takes the dump's next event, and borrows it until `next` returns null.
  void push(std::string_view bytes) { pushed_ = bytes; }
  // The entry lasts until the next call. Null when it needs another push.
  const LogEntry* next();

  // Just after the last event.
  const FilePosition& here() const { return here_; }
  // Of the transaction that is open or has just ended; `end_offset` is set at its end.
  const Commit& commit() const { return commit_; }
  // Its XA id, as the log spells it; empty for other transactions.
  const std::string& xid() const { return xid_; }
  // Of this file.
  const LogWriter& writer() const { return writer_; }

 private:
  enum class State : uint8_t { between, started, begun };

  void read_outer(std::string_view bytes);
  void classify();
  void start();
  void start_group();
  void classify_inside();
  void classify_query();

  std::string_view pushed_;
  PayloadReader payload_;
  bool in_payload_ = false;
  bool checksummed_ = false;
  LogWriter writer_;
  std::string expanded_;  // the body of an event that was compressed
  FilePosition here_;
  State state_ = State::between;
  GroupStart::Kind kind_ = GroupStart::Kind::transaction;  // where the GTID event tells it
  Commit commit_;
  std::string xid_;
  LogEntry entry_;
};

}  // namespace binlog
