#pragma once

#include <exception>
#include <list>
#include <memory>
#include <mutex>
#include <stop_token>

#include "base/scheduler.h"
#include "binlog/stream/transaction_source.h"
#include "connector/monitor/status.h"
#include "connector/queue/pending_batch.h"

namespace connector {

// The queue between the threads that make messages and the one that publishes. It is a single open batch, so a batch is
// whatever gathered while the last one was in flight. It borrows `scheduler` and `status`. Any thread may use it.
// Calls that take a stop token throw Stopped on a stop, and `put` also once the queue is closed.
class BatchQueue {
 public:
  // `here` is where the stream starts.
  BatchQueue(base::Scheduler& scheduler, const Sizes& sizes, Status& status, binlog::FilePosition here);

  // Waits for room, and adds an entry with all of `output`, which it empties. An entry that passes an item of the
  // stream comes with that item.
  void put(const std::stop_token& stop, Entry entry, Output& output, const binlog::StreamItem* passed = nullptr);
  // Until the stream has put all that lies before a place.
  void wait_until_read(const std::stop_token& stop, const binlog::FilePosition& place);
  // Has the open batch published without delay, and returns its number.
  uint64_t flush();
  // Nothing more will come; `failure` says why, if it is not the end of the job. The first call counts.
  void close(std::exception_ptr failure);

  // Waits until there are `bytes` of output or the deadline passes, and swaps the open batch for the emptied `batch`.
  // Returns false with the last one.
  bool take(PendingBatch& batch, size_t bytes, base::Time deadline);
  // After the last batch; null if the job has ended.
  std::exception_ptr failure() const;

 private:
  bool has_news() const { return open_.output.bytes() >= wanted_bytes_ || open_.flush_now || full(); }
  bool full() const;

  base::Scheduler& scheduler_;
  const Sizes sizes_;
  Status& status_;
  mutable std::mutex mutex_;
  std::unique_ptr<base::Condition> filled_;
  std::unique_ptr<base::Condition> emptied_;
  std::unique_ptr<base::Condition> read_on_;
  PendingBatch open_;
  std::list<binlog::FilePosition> awaited_;
  size_t wanted_bytes_ = SIZE_MAX;  // while `take` waits
  size_t taken_bytes_ = 0;
  bool closed_ = false;
  std::exception_ptr failure_;
};

}  // namespace connector
