#pragma once

#include <optional>

#include "connector/monitor/status.h"
#include "connector/queue/batch_queue.h"

namespace connector {

// Keeps the figures of a stream true to what the sink has committed. It borrows `status`. One thread.
class PublishMetrics {
 public:
  explicit PublishMetrics(Status& status) : status_(status) {}

  // The parcel is the next to be sent.
  void taken(const PendingBatch& parcel);
  // It goes to the sink now.
  void sending(const PendingBatch& parcel);
  // Call it before `committed`, with the last parcel's progress.
  void reached(const Progress& progress);
  // All that was being sent is committed, with this checkpoint.
  void committed(const Checkpoint& checkpoint);

 private:
  struct Uncommitted {
    Tally tally;
    uint64_t dead_letters = 0;
    std::optional<binlog::Instant> oldest_commit;
  };

  Status& status_;
  Uncommitted uncommitted_;
  std::optional<binlog::Instant> last_time_;
};

}  // namespace connector
