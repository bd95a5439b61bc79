#pragma once

#include <string>
#include <vector>

#include "binlog/client/session.h"
#include "binlog/scan/cursor.h"
#include "binlog/value/row_set.h"

namespace binlog {

// Has the server judge rows from the log as if they were in their table, which it does not read. Each function clears
// the flags of the rows that fail, and passes over those that are clear. They throw as Session does.

// Passes the rows that are in none of the ranges, which come from scanned_ranges.
void keep_outside(Session& session, const RowSet& rows, const std::vector<KeyRange>& ranges, std::vector<bool>& flags);

// Passes the rows that meet a user's condition, in the session's time zone.
void keep_matching(Session& session, const RowSet& rows, const std::string& condition, std::vector<bool>& flags);

}  // namespace binlog
