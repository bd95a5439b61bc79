#pragma once

#include <atomic>
#include <cstdint>
#include <future>

#include "tests/support/shop.h"

namespace support {

// Places orders 1, 2, 3... on a thread of its own, some hundreds a second, in transactions of varied size with
// rolled-back ones between them. It waits out a restart of the server. Nothing else may use `shop` meanwhile.
class Load {
 public:
  // A longer `pause` between transactions makes the load lighter.
  explicit Load(Shop& shop, std::chrono::milliseconds pause = 4ms);
  Load(const Load&) = delete;
  Load& operator=(const Load&) = delete;
  ~Load() { running_ = false; }

  // Returns once `count` more orders are committed.
  void wait_for_more(int64_t count) const;
  // Ends the load, and returns the last order's id.
  int64_t finish();

 private:
  void place_some(Shop& shop);

  std::atomic<bool> running_ = true;
  std::atomic<int64_t> last_ = 0;
  std::future<void> done_;
};

}  // namespace support
