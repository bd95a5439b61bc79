#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <string>

#include "sinks/kafka/client.h"

namespace sinks::kafka {

// Membership of a consumer group, in which whoever is assigned the checkpoint's partition is the active instance.
// It joins when it is made, stays a member in the background, and leaves when it is destroyed. The topic must exist.
class Membership {
 public:
  explicit Membership(const Options& options);
  ~Membership();

  // Returns once the partition is ours and the broker has confirmed it.
  void acquire(Wait& wait);
  // As far as this process has heard, which after a freeze may be out of date.
  bool held() const { return held_; }
  // Asks the broker.
  bool confirm(Wait& wait);

 private:
  void leave();
  void rebalance(rd_kafka_t* handle, rd_kafka_event_t* event);

  Options options_;
  std::string group_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::atomic<bool> held_ = false;
  std::atomic<bool> joined_ = false;
  Client client_;
};

}  // namespace sinks::kafka
