#pragma once

#include "binlog/client/log_reader.h"
#include "binlog/statements/indirect_writes.h"

namespace binlog {

// The statements around wherever `stream` is, read on connections of their own. `position` is the stream's, before its
// open transaction. The result borrows all three, and looks at them only when it is called.
StatementSearch search_around(Source& source, const LogReader& stream, const Position& position);

}  // namespace binlog
