#pragma once

#include "connector/state/progress.h"

namespace connector {

struct MoveReport {
  bool is_same_log = true;      // the server's log is the one that was read
  bool misses_renames = false;  // the log between the two positions was needed, and is gone
};

// What `offset set` does to a stored state, keeping all that still holds. Throws as `log` does.
MoveReport move_offset(Progress& progress, const binlog::Position& to, binlog::LogInspector& log, bool fold_case);

}  // namespace connector
