#pragma once

#include <span>
#include <vector>

#include "connector/backfill/failure.h"
#include "connector/backfill/request.h"
#include "connector/state/identities.h"

namespace connector {

// What has happened to backfills since the last start. Taking the same news in twice changes nothing.
struct BackfillNews {
  std::vector<Request> requests;
  std::vector<BackfillFailed> failures;
};

// The checkpoint's backfills at a start, with the news applied. A running one that the config cannot carry out fails.
// Each change is logged. `tables` are all that exist.
Backfills take_in(const BackfillNews& news, const Checkpoint& checkpoint, const Config& config,
                  const Identities& identities, std::span<const binlog::TableName> tables, bool fold_case);

}  // namespace connector
