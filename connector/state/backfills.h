#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/clock.h"
#include "binlog/schema/table_filter.h"

namespace connector {

// A scan that an operator has asked for. While it runs, a ScanRecord has its progress.
struct Backfill {
  enum class State : uint8_t { running, done, cancelled, failed };

  std::string id;
  base::Instant time;  // of the request, by the operator's clock
  std::string rule;    // Identities::key
  binlog::TablePattern tables;
  std::string where;  // an expression; empty for all rows
  State state = State::running;
  std::string reason;  // why it has failed

  bool operator==(const Backfill&) const = default;
};

struct Backfills {
  std::vector<Backfill> list;  // all that run and the latest others, in the order in which they were taken up
  // A sink may keep a request for ever. One that is no later than this, and is not in `list`, has ended.
  base::Instant forgotten_up_to;

  bool operator==(const Backfills&) const = default;
};

}  // namespace connector
