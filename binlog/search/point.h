#pragma once

#include <variant>

#include "binlog/wire/position.h"

namespace binlog {

struct Now {};
struct Earliest {};
struct Before {
  Gtid gtid;
};

// A place in the log as a user names it. It takes a server to turn it into a Position.
using Point = std::variant<Now, Earliest, FilePosition, GtidSet, Before, Instant>;

}  // namespace binlog
