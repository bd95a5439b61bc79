#pragma once

#include <optional>

#include "connector/include/lookahead.h"
#include "connector/pipeline/stop_position.h"
#include "connector/snapshot/snapshot.h"

namespace connector {

// The work of the stream's thread: queues each item of the stream, with its messages. It borrows all that it is given
// but `checkpoint`.
class LogFollower {
 public:
  LogFollower(const Attempt& attempt, const Checkpoint& checkpoint, binlog::TransactionSource& stream,
              TableWatch& tables, Snapshot& snapshot);

  // Returns once the run is over, and throws Fault, or Outage, as on a stop.
  void run(const std::optional<StopPosition>& stop, FinishLine& finish);

 private:
  void queue_item(const binlog::StreamItem& item);
  void queue_transaction(const binlog::StreamItem& item);

  const Attempt& attempt_;
  const std::set<std::string> unfollowed_;
  Lookahead stream_;
  TableWatch& tables_;
  Snapshot& snapshot_;
  TransactionSender sender_;
};

}  // namespace connector
