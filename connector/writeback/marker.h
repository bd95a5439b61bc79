#pragma once

#include <chrono>
#include <condition_variable>
#include <exception>
#include <list>
#include <mutex>
#include <optional>
#include <thread>

#include "connector/monitor/status.h"
#include "connector/state/marks.h"
#include "connector/writeback/writer.h"

namespace connector {

// Makes the marks of acknowledged messages, on a thread of its own, so that a locked row or a slow writer does not hold
// up the stream. What it has not done yet goes into each checkpoint. It borrows `config` and `status`.
// Any thread may call it; those that wait throw what has stopped its thread.
class Marker {
 public:
  using Deadline = std::chrono::steady_clock::time_point;

  // `stored` are the marks that the checkpoint still has.
  Marker(const Config& config, bool fold_case, const Marks& stored, Status& status);

  // Takes the marks of a parcel whose messages are acknowledged. Parcels are numbered from 1.
  void add(uint64_t parcel, Marks& marks);
  Marks pending() const;

  // Until few enough are pending for a checkpoint to hold more.
  bool wait_for_room(Deadline deadline);
  // Until that parcel has been added, and its marks and all earlier ones are made.
  bool wait_until_settled(uint64_t parcel, Deadline deadline);

 private:
  struct Job {
    uint64_t parcel = 0;  // the earliest that it has marks of
    Marks marks;
  };

  void run(const std::stop_token& stop);
  // Returns those whose rows were locked.
  Marks make(const Marks& marks, Writer& writer) const;

  const Config& config_;
  const bool fold_case_;
  Status& status_;

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  std::optional<Job> current_;  // being made; only the thread changes it
  std::optional<Job> next_;
  uint64_t last_parcel_ = 0;
  std::exception_ptr failure_;
  std::jthread thread_;
};

}  // namespace connector
