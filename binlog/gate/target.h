#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <unordered_map>

#include "binlog/wire/position.h"

namespace binlog {

// Transactions that must be readable before their messages may leave.
struct GateTarget {
  GtidSet gtids;

  // The rest is for transactions without GTIDs.
  FilePosition end;                                // of the last of them; empty if there are none
  std::unordered_map<uint32_t, uint64_t> writers;  // the source's own connections, with their last end offsets
  bool any_writer = false;                         // the writers are not known
  bool replicated = false;                         // some came from another server

  // `source_id` is the server_id of the server whose log is read.
  void add(const Commit& commit, uint32_t source_id);
  // All that lies before a position.
  void add(const Position& position);

  bool empty() const { return gtids.empty() && end.file.empty(); }
};

// Remembers each connection's latest transaction, since one that has logged another has finished the one before.
// One thread may write while others read.
class LastCommitByThread {
 public:
  void note(const Commit& commit) {
    slots_[commit.thread_id % kSlots].store(entry(commit.thread_id, commit.end_offset), std::memory_order_relaxed);
  }
  // For a transaction that has been noted. It may be false for a connection that has moved on, never the reverse.
  bool moved_on(uint32_t thread_id, uint64_t end_offset) const {
    const uint64_t latest = slots_[thread_id % kSlots].load(std::memory_order_relaxed);
    return latest >> 32 == thread_id && latest != entry(thread_id, end_offset);
  }

 private:
  static constexpr size_t kSlots = 4096;
  static uint64_t entry(uint64_t thread_id, uint64_t end_offset) { return thread_id << 32 | (end_offset & 0xffffffff); }

  std::array<std::atomic<uint64_t>, kSlots> slots_{};
};

}  // namespace binlog
