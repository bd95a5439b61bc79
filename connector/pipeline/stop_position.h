#pragma once

#include <variant>
#include <vector>

#include "binlog/stream/transaction_source.h"

namespace connector {

// Where a run is to end, which may lie in the future.
struct StopPosition {
  std::variant<binlog::GtidSet, binlog::FilePosition, base::Instant> end;
  std::vector<binlog::FilePosition> logs;  // the end of each log file, if `end` is a file position

  // Whether the stream has nothing more before the end.
  bool is_reached(const binlog::StreamItem& item, const base::Clock& clock) const;
  // Whether this transaction, and so the rest of the log, lies beyond the end.
  bool lies_before(const binlog::Commit& commit) const;
  // How much is left, in transactions, bytes or microseconds: for a progress bar.
  uint64_t distance(const binlog::Position& read, const binlog::FilePosition& here, base::Instant time) const;
};

}  // namespace connector
