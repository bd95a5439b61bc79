#include "connector/queue/batch_queue.h"

#include <algorithm>
#include <utility>

#include "base/prefetch.h"

namespace connector {

BatchQueue::BatchQueue(base::Scheduler& scheduler, const Sizes& sizes, Status& status, binlog::FilePosition here)
    : scheduler_(scheduler),
      sizes_(sizes),
      status_(status),
      filled_(scheduler.make_condition()),
      emptied_(scheduler.make_condition()),
      read_on_(scheduler.make_condition()),
      open_{.vitals = {std::move(here)}} {}

void BatchQueue::put(const std::stop_token& stop, Entry entry, Output& output, const binlog::StreamItem* passed) {
  std::unique_lock lock(mutex_);
  if (full()) emptied_->wait(lock, stop, [&] { return closed_ || !full(); });
  if (closed_) throw base::Stopped();
  entry.outcomes = output.outcomes.size();
  if (entry.outcomes > 0) open_.output.take_from(output);
  if (passed != nullptr) {
    Vitals& vitals = open_.vitals;
    if (vitals.here.file != passed->here.file) vitals.here.file = passed->here.file;
    vitals.here.offset = passed->here.offset;
    vitals.idle = passed->idle;
    vitals.open_branches = passed->open_branches;
    if (passed->transaction != nullptr) vitals.time = entry.commit.time();
    if (passed->idle) vitals.time = scheduler_.wall();
  }
  open_.entries.push_back(std::move(entry));
  base::prefetch_room(open_.entries, sizeof(Entry));
  status_.set_queue_bytes(open_.output.bytes() + taken_bytes_);
  const bool has_arrived =
      std::ranges::any_of(awaited_, [&](const auto& place) { return open_.vitals.here.covers(place); });
  const bool wakes_publisher = wanted_bytes_ != SIZE_MAX && has_news();
  if (wakes_publisher) wanted_bytes_ = SIZE_MAX;
  lock.unlock();
  if (wakes_publisher) filled_->notify_all();
  if (has_arrived) read_on_->notify_all();
}

void BatchQueue::wait_until_read(const std::stop_token& stop, const binlog::FilePosition& place) {
  std::unique_lock lock(mutex_);
  const auto awaited = awaited_.insert(awaited_.end(), place);
  const bool arrived =
      read_on_->wait_until(lock, stop, base::Time::max(), [&] { return open_.vitals.here.covers(place); });
  awaited_.erase(awaited);
  if (!arrived) throw base::Stopped();
}

uint64_t BatchQueue::flush() {
  const std::scoped_lock lock(mutex_);
  open_.flush_now = true;
  filled_->notify_all();
  return open_.number;
}

void BatchQueue::close(std::exception_ptr failure) {
  const std::scoped_lock lock(mutex_);
  if (!std::exchange(closed_, true)) failure_ = std::move(failure);
  filled_->notify_all();
  emptied_->notify_all();
}

bool BatchQueue::take(PendingBatch& batch, size_t bytes, base::Time deadline) {
  // Only a huge message swells a batch so far, and then its buffer is not kept.
  if (batch.output.bytes() > 2 * sizes_.batch_bytes) Output discarded = std::move(batch.output);
  batch.output.clear();
  batch.entries.clear();
  batch.has_dead_letters = false;

  std::unique_lock lock(mutex_);
  wanted_bytes_ = bytes;
  taken_bytes_ = 0;
  status_.set_queue_bytes(open_.output.bytes());
  filled_->wait_until(lock, {}, deadline, [&] { return closed_ || wanted_bytes_ == SIZE_MAX || has_news(); });
  wanted_bytes_ = SIZE_MAX;
  taken_bytes_ = open_.output.bytes();
  std::swap(batch.output, open_.output);
  std::swap(batch.entries, open_.entries);
  batch.vitals = open_.vitals;
  batch.number = open_.number++;
  batch.flush_now = std::exchange(open_.flush_now, false);
  emptied_->notify_all();
  return !closed_;
}

std::exception_ptr BatchQueue::failure() const {
  const std::scoped_lock lock(mutex_);
  return failure_;
}

bool BatchQueue::full() const {
  return open_.output.bytes() >= sizes_.batch_bytes || open_.entries.size() >= sizes_.batch_entries ||
         open_.output.mark_bytes() >= sizes_.batch_mark_bytes;
}

}  // namespace connector
