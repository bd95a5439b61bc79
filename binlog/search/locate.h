#pragma once

#include <optional>
#include <string>

#include "binlog/client/source.h"
#include "binlog/search/point.h"

namespace binlog {

// The position that a point names: a GTID set if the server has GTIDs on. A time is the point before the first
// transaction committed at or after it. Throws Fault if the log has no such point, or no longer has it.
Position locate(Source& source, const Point& point);

// The transaction's start and time; empty if the log does not have it.
std::optional<Commit> find_transaction(Source& source, const Gtid& gtid);

// Whether a place lies beyond the end of its file, or of the log.
bool ends_before(Session& session, const FilePosition& place);

// Cut to whole seconds.
Instant opening_time(Source& source, const std::string& file);

// Throws Fault unless `position` was taken on this server or, with GTIDs, on one that shares its history.
void require_related(Source& source, const Position& position);

// Throws Fault unless the server will send its log from there to this account.
void require_sendable(const Source& source, const Position& position);

// The GTIDs of all files before that one.
GtidSet logged_before(Source& source, const std::string& file);

}  // namespace binlog
