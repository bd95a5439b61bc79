#pragma once

#include <list>
#include <mutex>
#include <string>
#include <vector>

#include "base/clock.h"

namespace base {

// The calls that threads are blocked in. A blocked thread cannot report its own wait, so it says beforehand what it is
// about to wait for. It borrows `clock`. Any thread may use it.
class BlockedCalls {
 public:
  enum class Holds {
    stream,   // no live event flows meanwhile
    aside,    // only a snapshot, a mark or a resend is held up
    nothing,  // the wait is for another thread, which reports its own waits
  };
  struct Call {
    std::string reason;  // reads on from "waiting for"
    Time since;
    Holds holds = Holds::stream;
  };

  // Lists a call for as long as the Scope lives.
  class Scope {
   public:
    // Does nothing if `calls` is null.
    Scope(BlockedCalls* calls, std::string reason, Holds holds = Holds::stream) : calls_(calls) {
      if (calls_ == nullptr) return;
      const std::scoped_lock lock(calls_->mutex_);
      call_ = calls_->calls_.insert(calls_->calls_.end(), {std::move(reason), calls_->clock_.now(), holds});
    }
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() {
      if (calls_ == nullptr) return;
      const std::scoped_lock lock(calls_->mutex_);
      calls_->calls_.erase(call_);
    }

    // Replaces the reason, and keeps the time.
    void say(std::string reason) const {
      if (calls_ == nullptr) return;
      const std::scoped_lock lock(calls_->mutex_);
      call_->reason = std::move(reason);
    }

   private:
    BlockedCalls* calls_;
    std::list<Call>::iterator call_;
  };

  explicit BlockedCalls(const Clock& clock) : clock_(clock) {}

  // Oldest first.
  std::vector<Call> list() const {
    const std::scoped_lock lock(mutex_);
    return {calls_.begin(), calls_.end()};
  }

 private:
  const Clock& clock_;
  mutable std::mutex mutex_;
  std::list<Call> calls_;
};

}  // namespace base
