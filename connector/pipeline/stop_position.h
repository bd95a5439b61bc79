#pragma once

#include "binlog/search/point.h"
#include "binlog/stream/stream.h"

namespace connector {

// Where a run is to end. It may lie in the future.
class StopPosition {
 public:
  // `start` tells which kind of position the stream keeps. Throws Fault if `point` cannot be told in it.
  StopPosition(binlog::Source& source, const binlog::Point& point, const binlog::Position& start);

  // Whether the stream has nothing more before it.
  bool reached(const binlog::Stream& stream) const;
  // Whether this transaction, and so the rest of the log, lies beyond it.
  bool lies_before(const binlog::Commit& commit) const;
  // How much is left, in transactions, bytes or microseconds: for a progress bar.
  uint64_t distance(const binlog::Position& read, const binlog::FilePosition& here, binlog::Instant time) const;

 private:
  std::variant<binlog::GtidSet, binlog::FilePosition, binlog::Instant> end_;
  std::vector<binlog::FilePosition> logs_;
};

}  // namespace connector
