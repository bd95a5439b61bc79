#pragma once

#include "connector/monitor/status_report.h"
#include "connector/state/checkpoint.h"

namespace connector {

// A backfill counts as running until the next start. This is `done` as soon as its tables are.
Backfill::State state_of(const Backfill& backfill, const Checkpoint& checkpoint);

// For `status` and the page.
StatusReport::Stored summarise(const Checkpoint& checkpoint);

}  // namespace connector
