#pragma once

#include <filesystem>
#include <list>
#include <memory>
#include <unordered_map>

#include "binlog/client/log_reader.h"
#include "binlog/search/prepare_search.h"
#include "binlog/statements/indirect_writes.h"
#include "binlog/stream/definitions.h"
#include "binlog/stream/group.h"

namespace binlog {

struct StreamOptions {
  Position from;
  // Transactions that this covers have been dealt with, so one that would be a fault comes without its rows.
  Position done;
  Captures captures;
  // Whether a table of a database could be captured.
  std::function<bool(std::string_view)> captures_in = [](std::string_view) { return true; };
  std::vector<SchemaChange> known_schemas;   // at `from`
  std::vector<SchemaChange> dumped_schemas;  // from a schema dump
  std::filesystem::path spill_directory;
};

// The committed transactions of a server, in the order of its log. It borrows `source`, and uses its thread.
// Calls throw Outage or Fault, after which it is of no more use.
class Stream {
 public:
  // Returns once the server has agreed to send from there.
  Stream(Source& source, StreamOptions options);

  // Blocks for the next transaction, which lasts until the next call; one that did nothing to captured tables is empty.
  // Null when the log has only moved on, or at a heartbeat: so it returns every few seconds at least.
  const Transaction* next();
  // Moves `position` over the transaction that `next` returned. Call it before `next` is called again.
  void pass() { position_.advance(group_.transaction().commit); }

  // After the last transaction that was passed.
  const Position& position() const { return position_; }
  // After all that has been read, in this server's files.
  const FilePosition& here() const { return log_.state().here(); }
  // Whether `done` covers the transaction that `next` has just returned.
  bool is_repeat() const { return covered_; }
  // Whether the server's last word was that it has nothing more. A heartbeat alone does not show that, as one also
  // stands in for transactions that a GTID dump skips; so this may ask the server.
  bool idle() const { return idle_ && here().covers(log_status(source_.session()).end); }

  // Before the oldest XA branch that is prepared and undecided; null if there is none.
  std::shared_ptr<const Position> oldest_prepare() const;
  size_t open_prepares() const { return prepared_.size(); }

  Definitions& definitions() { return definitions_; }

 private:
  struct Branch {
    std::shared_ptr<const Position> before;
    Group group;
  };

  void gather(Group& group, const LogEntry& entry, const LogParser& log);
  void check_statement(Group& group, const Statement& statement, const Effect& effect);
  void finish(Ending ending);
  void hold_prepared();
  void decide_prepared(bool committed);
  void reread_prepared();

  Source& source_;
  Position position_;
  Position done_;
  Captures captures_;
  std::filesystem::path spill_directory_;
  Definitions definitions_;
  PrepareSearch prepare_search_;
  LogReader log_;
  IndirectWrites indirect_writes_;
  Group group_;
  bool covered_ = false;  // by done_
  bool idle_ = false;
  std::list<Branch> prepared_;  // oldest first
  std::unordered_map<std::string, std::list<Branch>::iterator> branches_;
  size_t prepared_memory_ = 0;
  std::string scratch_;
};

}  // namespace binlog
