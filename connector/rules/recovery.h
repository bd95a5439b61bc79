#pragma once

#include <string>

#include "connector/rules/output.h"
#include "connector/rules/render_context.h"

namespace connector {

// The shell commands that send the row of a dead letter, and no other. Each is empty if it cannot do that.
struct Recovery {
  std::string replay;    // as it is in the log: for when a limit or the rule was at fault
  std::string backfill;  // as it is now: for when the row was
};

// `context` has begun on the row's transaction or selection.
Recovery recovery_of(const Config& config, const Outcome& outcome, const binlog::Row& row, RenderContext& context);

}  // namespace connector
