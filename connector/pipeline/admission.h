#pragma once

#include <exception>

#include "connector/queue/attempt.h"
#include "connector/state/committer.h"
#include "connector/state/progress.h"

namespace connector {

// Leaves only what the sink will take in the batch, which follows what `progress` has read. A row that cannot be sent
// becomes a dead letter in its place. If no dead letter can be sent, the row's entry and all later ones are dropped,
// and the result is the Fault or the BackfillFailed to throw once the rest is published; otherwise null.
std::exception_ptr admit(const Attempt& attempt, Committer& committer, const Progress& progress, PendingBatch& batch);

// For a sink with `unroutable_after`. Sends the batch's messages, and leaves in their place a dead letter for each row
// that has found no route.
void send_routable(const Attempt& attempt, Committer& committer, const Progress& progress, PendingBatch& batch);

void record_dead_letters(const PendingBatch& batch, Progress& progress);

}  // namespace connector
