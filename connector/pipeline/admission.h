#pragma once

#include <optional>

#include "connector/queue/attempt.h"
#include "connector/state/committer.h"

namespace connector {

// Leaves in a batch only messages that the sink will take. A row that the renderer or the sink has found unsendable
// gets its dead letter, in its place. Where it cannot have one, the batch is cut short before the row's entry, and the
// result is the fault to stop with once that much is published. `start` is the position before the batch. Throws what
// the sink throws.
std::optional<base::Fault> admit(const Attempt& attempt, Committer& committer, const binlog::Position& start,
                                 PendingBatch& batch);

}  // namespace connector
