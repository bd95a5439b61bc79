#pragma once

#include "connector/monitor/status_report.h"
#include "connector/state/checkpoint.h"

namespace connector {

// A rule's key as it is shown: without the number that tells twins apart.
std::string identity_in(const std::string& key);

// The stored state stays `running` until the next start; the result is `done` as soon as the backfill's tables are.
Backfill::State state_of(const Backfill& backfill, const Checkpoint& checkpoint);

// What `status` and the status page show of a checkpoint.
StatusReport::Stored summarise(const Checkpoint& checkpoint);

}  // namespace connector
