#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/fair_lock.h"
#include "connector/queue/finish_line.h"
#include "connector/snapshot/announcements.h"
#include "connector/snapshot/chunk_reader.h"
#include "connector/snapshot/descriptions.h"
#include "connector/tables/table_watch.h"

namespace connector {

// Sends the rows that existed before a rule did, beside the stream and without locks. It is the watermark algorithm of
// Netflix's DBLog, with places in the log for watermarks, so it writes nothing:
//
//                   low watermark                          high watermark
//   log      ────────────┬──── update 7 ──── delete 9 ─────────┬────────────▶
//                        │                                     │
//   snapshot   wait until all before it     SELECT a chunk:    wait until the stream has passed it,
//              is readable on the source    rows 5 6 7 8 9     then send 5, 6 and 8
//
// The SELECT sees all that lies before the low watermark and nothing after the high one. A row that the stream has
// changed since the low one may be stale in the chunk, so it is left out: the stream has told of it. The high watermark
// is the log's end after each SELECT. The low one serves for many chunks, since a replica can be slow to confirm it.
// An event's stream does not tell of every change, so Announcements decides which of its rows are left out.
//
// `run` has a thread of its own, and the stream's thread calls the rest. It borrows `attempt`, `finish`, and
// `watch`, which the stream changes only under `hold`.
class Snapshot {
 public:
  // `start` is where the stream starts, and `skipped` is the checkpoint's.
  Snapshot(const Attempt& attempt, ScanPlan plan, const binlog::Position& start, PartialCounts skipped,
           TableWatch& watch, FinishLine& finish);

  // Whether a rule has a snapshot, or a backfill runs, so that `run` is needed.
  bool is_enabled() const { return is_enabled_; }
  // Scans each table that is awaited, now or later. It ends only by throwing Outage or Fault.
  [[noreturn]] void run();

  // Keeps the snapshot from queueing rows while the result lives. The stream holds it from before the first message of
  // a transaction until after its last entry.
  std::unique_lock<base::FairLock> hold();
  // Both are called under `hold`. The first takes a transaction that no earlier stream has followed, before its
  // messages are made, and returns what belongs in its first entry. The second takes each, after its own messages.
  std::vector<ScanUpdate> follow(const binlog::StreamItem& item, const TableNews& news);
  void observe(const binlog::StreamItem& item, TransactionSender& sender);

 private:
  using Task = ScanPlan::Task;

  void take_up(std::span<const ScanUpdate> updates, const binlog::Position& at);
  void wake(const binlog::Position& at);
  void note_changed_rows(const binlog::Transaction& transaction);
  base::Hash hash_of(const binlog::Row& row);
  bool is_altered(const binlog::TableName& table) const;

  bool work();
  void rest();
  void look_for_tables();
  void leave_table(const Task& task);
  void scan(const Task& task);
  void scan_from_cursor(const Task& task);
  binlog::TablePtr open_table(const Task& task);
  bool needs_low_watermark(const binlog::TableName& table);
  void take_low_watermark();
  binlog::FilePosition log_end();
  void catch_up(const binlog::FilePosition& place);
  bool is_explained_by_ddl(const Task& task);
  bool send(const Task& task, uint64_t cause, const ChunkReader::Read& read);

  const Attempt& attempt_;
  base::FairLock turn_;
  const bool is_enabled_;
  const PartialCounts skipped_;
  TableWatch& watch_;
  FinishLine& finish_;
  std::mutex mutex_;
  std::unique_ptr<base::Condition> woken_;
  bool is_busy_ = false;  // it changes under both `turn_` and `mutex_`

  // Under `turn_`.
  ScanPlan plan_;
  bool has_new_grants_ = false;
  // The rest is kept up only while there are announcements: while the thread is busy, or a table is parked.
  std::optional<Announcements> announcements_;
  binlog::Position position_;  // after the last transaction that was observed
  uint64_t observed_ = 0;      // how many were
  std::optional<uint64_t> low_watermark_;
  // Since the low watermark: the rows of [[changes]] that have changed, and the DDL, in lower case.
  base::SpillMap changed_;
  size_t changed_rows_ = 0;
  std::vector<std::string> ddl_;
  binlog::ChangeCursor cursor_;
  std::string text_;
  std::string scratch_;

  // The snapshot's thread's.
  Emitter emitter_;
  std::unique_ptr<binlog::TableReader> tables_;
  Descriptions descriptions_;  // all read since the low watermark
  std::unique_ptr<binlog::Gate> gate_;
  base::Time next_watermark_at_;
  std::optional<std::pair<size_t, binlog::TableName>> begun_;  // the scan and the table that these two count
  uint64_t rows_read_ = 0;
  uint64_t rows_estimated_ = 0;
};

}  // namespace connector
