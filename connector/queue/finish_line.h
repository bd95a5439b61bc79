#pragma once

#include <mutex>

#include "connector/queue/batch_queue.h"

namespace connector {

// Closes the queue once a run with a StopPosition has done all its work. Snapshots and resends need the stream to
// follow the log to its end, wherever that position is. It borrows `queue`. Any thread may call it.
class FinishLine {
 public:
  explicit FinishLine(BatchQueue& queue) : queue_(queue) {}

  // Returns whether the run is over.
  bool stream_has_arrived() {
    const std::scoped_lock lock(mutex_);
    stream_has_arrived_ = true;
    return close_if_over();
  }

  void add_job() {
    const std::scoped_lock lock(mutex_);
    ++jobs_;
  }

  void job_is_done() {
    const std::scoped_lock lock(mutex_);
    --jobs_;
    close_if_over();
  }

 private:
  bool close_if_over() {
    const bool over = stream_has_arrived_ && jobs_ == 0;
    if (over) queue_.close(nullptr);
    return over;
  }

  BatchQueue& queue_;
  std::mutex mutex_;
  size_t jobs_ = 0;
  bool stream_has_arrived_ = false;
};

}  // namespace connector
