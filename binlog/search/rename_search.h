#pragma once

#include <vector>

#include "binlog/client/source.h"
#include "binlog/sql/statement.h"

namespace binlog {

// What each statement did that has renamed a table or a column, or exchanged a partition, from a position to the log's
// end. It reads on a connection of its own, and throws as a LogReader does.
std::vector<Effect> renames_since(Source& source, const Position& from);

}  // namespace binlog
