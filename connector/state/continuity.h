#pragma once

#include "base/error.h"
#include "binlog/search/log_inspector.h"
#include "connector/state/checkpoint.h"

namespace connector {

// A fault that later writes to the log could hide. The checkpoint keeps the fault until an `offset set`.
class HeldFault : public base::Fault {
 public:
  using Fault::Fault;
};

// How a checkpoint must change to go on in a server's log.
struct LogFit {
  binlog::GtidSet dropped;  // GTIDs that the server lacks, and that made no message
  binlog::GtidSet added;    // GTIDs that were put into gtid_purged, and never were in the log
};

// Holds a checkpoint against a server's log. Throws HeldFault if the log has been replaced, Fault if the server is
// unrelated to the one that was read, and Outage while the server lacks transactions that made messages.
LogFit confirm_log(const Checkpoint& checkpoint, binlog::LogInspector& log);

// The GTIDs that a position lacks only because they were added to gtid_purged; none if real ones may be among them.
binlog::GtidSet never_logged(const binlog::Position& position, binlog::LogInspector& log);

}  // namespace connector
