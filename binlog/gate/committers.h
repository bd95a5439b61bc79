#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "binlog/client/session.h"

namespace binlog {

// How much of a server's threads an account can see.
enum class Sight {
  none,
  states,    // performance_schema.threads
  progress,  // replication_applier_status_by_worker too
};
Sight sight_of(Session& session);

// A thread that may have a transaction in the log that is not yet readable.
struct Committer {
  bool applier = false;      // it applies another server's log
  std::string last_applied;  // when an applier last finished a transaction; empty if that is not seen

  // A busy applier is nearly always in some commit, but notes the end of each only once the engine has made it.
  bool moved_on_since(const Committer& earlier) const {
    return !last_applied.empty() && !earlier.last_applied.empty() && last_applied != earlier.last_applied;
  }
};
using Committers = std::map<uint32_t, Committer>;  // by connection id

// Without GTIDs, only its threads' states show what a server is committing. Throws Fault, with the fix, if this account
// cannot see the threads.
Committers committing_threads(Session& session, Sight sight = Sight::states);

}  // namespace binlog
