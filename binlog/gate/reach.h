#pragma once

#include <set>

#include "binlog/client/server.h"
#include "binlog/gate/target.h"

namespace binlog {

// Which servers' GTIDs can come to one reader. A source may have transactions that the reader never gets: those of its
// other primaries, its own if it is a replica, and those that were only added to its gtid_purged. One thread.
class Reach {
 public:
  // The GTIDs of `target` that the reader has or will get. A GTID that is in doubt is included. Throws as Session does.
  GtidSet part_of(const GateTarget& target, Session& reader, Session& source);

 private:
  std::set<Uuid> reaching_;  // the servers whose GTIDs are known to reach the reader
};

}  // namespace binlog
