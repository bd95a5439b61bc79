#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <string>

#include "sinks/kafka/handles.h"

namespace sinks::kafka {

// What has become of a producer's messages, in two generations: the open one, and the one before it. They are counted
// in bytes of bodies, with one more for each message. `note` is for the client's thread, and the rest for the writer's.
class Deliveries {
 public:
  struct Failure {
    rd_kafka_resp_err_t code = RD_KAFKA_RESP_ERR_NO_ERROR;
    std::string topic;
  };

  // The opaque to give to a message of the open generation.
  void* opaque() { return &counts_[open_]; }
  void count_written(size_t body_bytes) { counts_[open_].written += body_bytes + 1; }
  // Reuses the older generation's counters, so `pending_from_before` must be 0.
  void open_generation() { open_ = 1 - open_; }

  size_t pending() const { return counts_[0].pending() + counts_[1].pending(); }
  size_t pending_from_before() const { return counts_[1 - open_].pending(); }
  // Until a report makes `pending` less than `bytes`, or the time is up.
  void wait_for_less_than(size_t bytes, std::chrono::milliseconds patience);
  // The first that failed, if any has.
  Failure failure() const;

  // Takes a delivery report. Returns whether it is of a success.
  bool note(rd_kafka_event_t* event);

 private:
  struct Count {
    size_t written = 0;
    std::atomic<size_t> reported = 0;  // changes under the mutex

    size_t pending() const { return written - reported; }
  };

  mutable std::mutex mutex_;
  std::condition_variable reported_;
  Failure failure_;
  std::array<Count, 2> counts_;
  size_t open_ = 0;
};

}  // namespace sinks::kafka
