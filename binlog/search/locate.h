#pragma once

#include "binlog/client/source.h"
#include "binlog/search/point.h"

namespace binlog {

// The position that a point names: a GTID set if the server has GTIDs on. A time is the point before the first
// transaction committed at or after it. Throws Fault if the log has no such point, or no longer has it.
Position locate(Source& source, const Point& point);

// Throws Fault unless `position` was taken on this server or, with GTIDs, on one that shares its history.
// Throws Outage while the server has yet to catch up with it.
void require_reachable(Source& source, const Position& position);

// Throws Fault unless the server will send its log from there to this account.
void require_sendable(const Source& source, const Position& position);

}  // namespace binlog
