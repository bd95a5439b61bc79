#pragma once

#include <chrono>
#include <condition_variable>
#include <exception>
#include <memory>
#include <mutex>
#include <stop_token>
#include <vector>

#include "binlog/gate/target.h"
#include "connector/monitor/status.h"
#include "connector/state/checkpoint.h"

namespace connector {

// How far the reader has got, counting all that it has handed off.
struct Progress {
  binlog::Position read;
  binlog::FilePosition here;  // the same in the source's files
  std::map<std::string, RowCounts> partial;
  std::vector<ScanRecord> scans;
  // Earlier places that a restart needs to read again, if any.
  std::shared_ptr<const binlog::Position> oldest_prepare;
  std::optional<binlog::Position> scans_from;

  std::optional<binlog::Instant> time;  // of the last commit, or when the source last had nothing more
  bool idle = false;
  size_t open_branches = 0;

  const binlog::Position& resume() const { return scans_from ? *scans_from : oldest_prepare ? *oldest_prepare : read; }
};

// What goes to the sink at once.
struct PendingBatch {
  Output output;
  binlog::GateTarget claim;
  std::vector<binlog::SchemaStep> steps;
  Progress progress;
  uint64_t number = 1;
  std::optional<binlog::Instant> oldest_commit;  // of the transactions that made messages
  bool has_selected_rows = false;                // which no claim accounts for
  bool urgent = false;                           // it is waited for, even without messages
};

// The queue between the threads that make messages and the one that publishes. It is a single open parcel, so a batch
// is whatever gathered while the last one was in flight.
class BatchQueue {
 public:
  // The parcel may pass this by what one `put` adds.
  static constexpr size_t kCapacity = size_t{4} << 20;
  // Only a huge message swells it past this, and then its buffer is not kept.
  static constexpr size_t kOutsize = 2 * kCapacity;
  // Marks go into the checkpoint, which must stay small.
  static constexpr size_t kMarkCapacity = size_t{64} << 10;

  // Borrows `status`.
  BatchQueue(Progress start, Status& status) : status_(status) { open_.progress = std::move(start); }

  // Waits for room, and lets `fill` add to the open parcel under the lock. Throws Outage on a stop.
  template <typename Fill>
  void put(const std::stop_token& stop, const Fill& fill) {
    std::unique_lock lock(mutex_);
    if (full()) wait_for_room(lock, stop);
    fill(open_);
    status_.set_queue_bytes(open_.output.bytes() + taken_bytes_);
    const bool wake = has_news();
    lock.unlock();
    if (wake) filled_.notify_one();
  }

  // Nothing more will come; `failure` says why, if it is not the end of the job. The first call counts.
  void close(std::exception_ptr failure);

  // Waits until there are `bytes` of messages or the deadline passes, and swaps the open parcel for the emptied
  // `parcel`. Returns false with the last one.
  bool take(PendingBatch& parcel, size_t bytes, std::chrono::steady_clock::time_point deadline);
  // After the last parcel.
  bool failed() const;
  void rethrow_failure() const;

 private:
  bool has_news() const { return open_.output.messages.bytes() >= wanted_bytes_ || open_.urgent || full(); }
  bool full() const { return open_.output.bytes() >= kCapacity || open_.output.marks.bytes() >= kMarkCapacity; }
  void wait_for_room(std::unique_lock<std::mutex>& lock, const std::stop_token& stop);

  Status& status_;
  mutable std::mutex mutex_;
  std::condition_variable filled_;
  std::condition_variable_any emptied_;
  PendingBatch open_;
  size_t wanted_bytes_ = 1;
  size_t taken_bytes_ = 0;
  bool closed_ = false;
  std::exception_ptr failure_;
};

}  // namespace connector
