#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <vector>

#include "binlog/wire/position.h"

namespace binlog {

// Transactions that must be readable before their messages may leave.
struct GateTarget {
  GtidSet gtids;
  bool has_history = false;       // the target is all before some position, from whichever server
  std::vector<Commit> decisions;  // the commits of XA branches

  // The rest is for transactions without GTIDs.
  FilePosition end;               // of the last of them; empty if there are none
  bool has_own = false;           // some have the source's own server id
  std::vector<uint32_t> origins;  // the server ids of those that came from another server

  // `source_id` is the server_id of the server whose log is read.
  void add(const Commit& commit, uint32_t source_id);
  // All that lies before a position.
  void add(const Position& position);

  bool empty() const { return gtids.empty() && end.file.empty(); }
  bool may_be_replicated() const { return has_history || !origins.empty(); }
};

// Where the log has the latest transaction of each connection and of each XA id. Either can log another transaction
// only once its last is finished, so a later one ends the gate's wait. Any thread may use it.
class LatestTransactions {
 public:
  void note(const Commit& commit);
  // Both questions can get a false no, since old entries are forgotten, but never a false yes.
  bool has_logged_after(uint32_t thread_id, const FilePosition& place) const;

  void note_prepared(const std::string& xid, const FilePosition& start);
  bool is_prepared_after(const std::string& xid, const FilePosition& place) const;

 private:
  static constexpr size_t kSlots = 4096;
  struct Slot {
    uint32_t thread_id = 0;
    FilePosition start;
  };

  mutable std::mutex mutex_;
  std::vector<Slot> slots_{kSlots};
  std::map<std::string, FilePosition> prepared_;
};

}  // namespace binlog
