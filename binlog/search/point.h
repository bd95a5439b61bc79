#pragma once

#include <variant>

#include "binlog/wire/position.h"

namespace binlog {

struct Now {};
struct Earliest {};

// A place in the log as a user names it. It takes a server to turn it into a Position.
using Point = std::variant<Now, Earliest, FilePosition, GtidSet, Instant>;

}  // namespace binlog
