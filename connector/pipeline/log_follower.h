#pragma once

#include <optional>

#include "connector/pipeline/finish_line.h"
#include "connector/pipeline/stop_position.h"
#include "connector/snapshot/snapshot.h"

namespace connector {

// The work of the stream's thread: queues each item of the stream, with its messages. `partial` is the checkpoint's.
// Returns once the run is over, and throws Fault, or Outage, as on a stop.
void follow_log(const Attempt& attempt, binlog::TransactionSource& stream, PartialCounts partial, Snapshot& snapshot,
                const std::optional<StopPosition>& stop, FinishLine& finish);

}  // namespace connector
