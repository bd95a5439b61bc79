#pragma once

#include <map>
#include <optional>

#include "connector/queue/attempt.h"
#include "connector/state/progress.h"

namespace connector {

// Keeps the status true to what the sink has committed. It borrows `attempt`. One thread.
class PublishMetrics {
 public:
  explicit PublishMetrics(const Attempt& attempt) : attempt_(attempt) {}

  // The batch is the next to be sent.
  void taken(const PendingBatch& batch);
  // It goes to the sink now.
  void sending(const PendingBatch& batch);
  // Call it before `committed`, with the last batch's vitals.
  void reached(const Vitals& vitals, const Progress& progress);
  // All that was being sent is committed, with this checkpoint.
  void committed(const Checkpoint& checkpoint);

 private:
  struct Uncommitted {
    std::vector<StatusReport::RuleCounts> rules;
    uint64_t dead_letters = 0;
    std::optional<base::Instant> oldest_commit;  // of the transactions that made messages
  };

  const Attempt& attempt_;
  Uncommitted uncommitted_;
  std::optional<base::Instant> last_time_;
  base::Time next_summary_;
};

}  // namespace connector
