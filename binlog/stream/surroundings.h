#pragma once

#include "binlog/schema/indirect_writes.h"
#include "binlog/stream/log_reader.h"

namespace binlog {

// The statements around wherever `stream` is, read on connections of their own. `position` is the stream's, before its
// open transaction. The result borrows all three, and looks at them only when it is called.
Surroundings surroundings_of(Source& source, const LogReader& stream, const Position& position);

}  // namespace binlog
