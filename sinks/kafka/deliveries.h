#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <string>

#include "sinks/kafka/handles.h"

namespace sinks::kafka {

// What has become of a producer's messages, in generations: the open one, and a few before it. They are counted
// in bytes of bodies, with one more for each message. `note` is for the client's thread, and the rest for the writer's.
class Deliveries {
 public:
  static constexpr size_t kGenerations = 3;

  struct Failure {
    rd_kafka_resp_err_t code = RD_KAFKA_RESP_ERR_NO_ERROR;
    std::string topic;

    // The messages behind a failed one are purged, and their report may come before its own.
    bool is_purge() const {
      return code == RD_KAFKA_RESP_ERR__PURGE_QUEUE || code == RD_KAFKA_RESP_ERR__PURGE_INFLIGHT;
    }
  };

  // The opaque to give to a message of the open generation.
  void* opaque() { return &counts_[open_]; }
  void count_written(size_t body_bytes) { counts_[open_].written += body_bytes + 1; }
  // Reuses the oldest generation's counters, so `pending_of_oldest` must be 0.
  void open_generation() { open_ = (open_ + 1) % kGenerations; }

  size_t pending() const;
  size_t pending_of_oldest() const { return counts_[(open_ + 1) % kGenerations].pending(); }
  uint64_t reports() const { return reports_; }
  // False if there are no more than `reports` when the time is up.
  bool wait_for_more_than(uint64_t reports, std::chrono::milliseconds patience);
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
  std::atomic<uint64_t> reports_ = 0;  // changes under the mutex
  std::array<Count, kGenerations> counts_;
  size_t open_ = 0;
};

}  // namespace sinks::kafka
