#pragma once

#include <cstdint>

#include "base/scheduler.h"

namespace base {

// A lock that its holder may keep while it blocks, and that goes to those who ask in the order of their asking.
// A holder must let go soon after a stop request, since waiting for the lock does not end with one.
class FairLock {
 public:
  explicit FairLock(Scheduler& scheduler) : passed_on_(scheduler.make_condition()) {}

  void lock() {
    std::unique_lock lock(mutex_);
    const uint64_t ticket = next_ticket_++;
    if (serving_ != ticket) passed_on_->wait(lock, {}, [&] { return serving_ == ticket; });
  }

  void unlock() {
    const std::scoped_lock lock(mutex_);
    if (++serving_ != next_ticket_) passed_on_->notify_all();
  }

 private:
  std::mutex mutex_;
  std::unique_ptr<Condition> passed_on_;
  uint64_t next_ticket_ = 0;
  uint64_t serving_ = 0;
};

}  // namespace base
