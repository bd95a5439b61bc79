#include "connector/queue/batch_queue.h"

#include <utility>

namespace connector {

void BatchQueue::close(std::exception_ptr failure) {
  const std::scoped_lock lock(mutex_);
  if (!std::exchange(closed_, true)) failure_ = std::move(failure);
  filled_.notify_one();
}

bool BatchQueue::take(PendingBatch& parcel, size_t bytes, std::chrono::steady_clock::time_point deadline) {
  if (parcel.output.messages.bytes() > kOutsize) Output discarded = std::move(parcel.output);
  parcel.output.clear();

  std::unique_lock lock(mutex_);
  wanted_bytes_ = bytes;
  taken_bytes_ = 0;
  status_.set_queue_bytes(open_.output.bytes());
  filled_.wait_until(lock, deadline, [&] { return closed_ || has_news(); });
  taken_bytes_ = open_.output.bytes();
  std::swap(parcel.output, open_.output);
  parcel.claim = std::exchange(open_.claim, {});
  parcel.steps = std::exchange(open_.steps, {});
  parcel.progress = open_.progress;
  parcel.number = open_.number++;
  parcel.oldest_commit = std::exchange(open_.oldest_commit, std::nullopt);
  parcel.has_selected_rows = std::exchange(open_.has_selected_rows, false);
  parcel.urgent = std::exchange(open_.urgent, false);
  emptied_.notify_all();
  return !closed_;
}

bool BatchQueue::failed() const {
  const std::scoped_lock lock(mutex_);
  return failure_ != nullptr;
}

void BatchQueue::rethrow_failure() const {
  const std::scoped_lock lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);
}

void BatchQueue::wait_for_room(std::unique_lock<std::mutex>& lock, const std::stop_token& stop) {
  if (!emptied_.wait(lock, stop, [&] { return !full(); })) throw base::Stopped();
}

}  // namespace connector
