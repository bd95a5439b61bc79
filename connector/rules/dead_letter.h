#pragma once

#include "connector/rules/output.h"
#include "connector/rules/render_context.h"

namespace connector {

// Describes a row that cannot be sent on `config.dead_letter`. It shows the row's key, and none of its other values.
void write_dead_letter(const Config& config, const Outcome& outcome, const binlog::Row& row, RenderContext& context);

}  // namespace connector
