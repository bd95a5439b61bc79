#pragma once

#include <cstdint>
#include <string_view>

#include "binlog/value/row.h"
#include "connector/config/config.h"
#include "connector/rules/render_context.h"

namespace connector {

// Describes a row that cannot be sent on `config.dead_letter`. It shows the row's key, and none of its other values.
void write_dead_letter(const Config& config, const RuleConfig& rule, const binlog::Row& row, uint64_t ordinal,
                       std::string_view reason, RenderContext& writer);

}  // namespace connector
