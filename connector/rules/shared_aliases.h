#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "connector/state/aliases.h"

namespace connector {

// The aliases as the stream has last left them. Any thread may call it.
class SharedAliases {
 public:
  explicit SharedAliases(Aliases aliases) { set(std::move(aliases)); }

  void set(Aliases aliases) {
    const std::scoped_lock lock(mutex_);
    current_ = std::make_shared<const Aliases>(std::move(aliases));
    address_ = current_.get();
  }
  std::shared_ptr<const Aliases> get() const {
    const std::scoped_lock lock(mutex_);
    return current_;
  }
  bool is_current(const std::shared_ptr<const Aliases>& aliases) const { return address_ == aliases.get(); }

 private:
  mutable std::mutex mutex_;
  std::shared_ptr<const Aliases> current_;
  std::atomic<const Aliases*> address_;  // so that each transaction can look without the lock
};

}  // namespace connector
