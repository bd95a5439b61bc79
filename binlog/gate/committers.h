#pragma once

#include <cstdint>
#include <set>

#include "binlog/client/session.h"

namespace binlog {

// The connections that may have a transaction in the log that is not yet readable. Without GTIDs, a primary shows this
// nowhere but in its threads' states. Throws Fault, with the fix, if this account cannot see them.
std::set<uint32_t> committing_threads(Session& session);

}  // namespace binlog
