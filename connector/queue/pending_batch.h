#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "binlog/schema/history.h"
#include "connector/rules/output.h"
#include "connector/state/checkpoint.h"

namespace connector {

// The sizes that bound memory and shape batches. The simulation shrinks them, to reach their edges with a few rows.
struct Sizes {
  // A transaction or a chunk with more messages than this is queued in parts.
  size_t part_bytes = size_t{256} << 10;
  // A batch takes no further entry once it has reached one of these.
  size_t batch_bytes = size_t{4} << 20;
  size_t batch_entries = 16384;
  size_t batch_mark_bytes = size_t{64} << 10;  // marks go into the checkpoint, which must stay small
  // The stream waits while this much is sent and not marked.
  size_t pending_mark_bytes = size_t{128} << 10;
  // Batches of this size show a backlog.
  size_t backlog_bytes = size_t{1} << 20;
  // A snapshot takes a new low watermark once the stream has changed this many of the rows that it has yet to scan.
  size_t changed_rows = 10'000;
};

// One piece of finished work: the smallest step by which the checkpoint can move.
struct Entry {
  enum class Kind : uint8_t {
    transaction,  // its last messages, if any
    part,         // of a transaction that has more to come
    gap,          // the log has moved on to `commit.start` without a transaction
    selection,    // rows of a snapshot or a resend, which were read at the time of `commit`
  };
  // What few entries have.
  struct Extras {
    RowCounts done;  // for a part
    std::vector<binlog::SchemaStep> schema_steps;
    std::vector<ScanUpdate> scan_updates;
    TableUpdate table_update;
    // As the StreamItem has them.
    std::string decided_branch;
    binlog::EmptyBranches prepared_branch;
  };

  Kind kind = Kind::transaction;
  bool changes_tables = false;  // it has DDL, or rows of captured tables
  size_t outcomes = 0;          // how many of its batch's are this entry's
  binlog::Commit commit;
  std::shared_ptr<const binlog::Position> oldest_prepare;  // for a transaction
  std::unique_ptr<Extras> extras;
};

// How the stream stood at the last entry, for those who watch.
struct Vitals {
  binlog::FilePosition here;
  std::optional<base::Instant> time;  // of the last commit, or when the source last had nothing more
  bool idle = false;
  size_t open_branches = 0;
};

// What goes to the sink at once.
struct PendingBatch {
  Output output;
  std::vector<Entry> entries;
  Vitals vitals;
  uint64_t number = 1;
  bool flush_now = false;  // somebody waits for the batch, even without messages
  bool has_dead_letters = false;

  // The position just before an entry, where `start` is the one before the batch.
  binlog::Position position_before(size_t entry, binlog::Position start) const {
    for (size_t i = 0; i < entry; ++i) pass(entries[i], start);
    return start;
  }
  static void pass(const Entry& entry, binlog::Position& position) {
    if (entry.kind == Entry::Kind::transaction) position.advance(entry.commit);
    if (entry.kind == Entry::Kind::gap) position.advance(entry.commit.start);
  }
};

}  // namespace connector
