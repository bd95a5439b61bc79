#pragma once

#include <variant>

#include "binlog/wire/position.h"

namespace binlog {

struct Now {};
struct Earliest {};
struct Before {
  Gtid gtid;
};
// A place inside a transaction, as Debezium's offset gives it.
struct Within {
  FilePosition begin;   // of the transaction's BEGIN
  uint64_t events = 0;  // that are done, from BEGIN on
  uint64_t rows = 0;    // that are done of the next event; 0 for all of them
};

// A place in the log as a user names it. It takes a server to turn it into a Position.
using Point = std::variant<Now, Earliest, FilePosition, GtidSet, Before, Instant, Within>;

}  // namespace binlog
