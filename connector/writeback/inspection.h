#pragma once

#include <span>
#include <stop_token>
#include <vector>

#include "binlog/value/table.h"
#include "binlog/wire/malformed.h"
#include "connector/config/config.h"

namespace connector {

// What would stop mark_sent and resend on these tables: the writer's role, its grants, and the SQL of the config.
// It changes nothing. Throws Outage if a server is away.
std::vector<base::Fault> writeback_problems(const Config& config, std::span<const binlog::TablePtr> tables,
                                            bool fold_case, const std::stop_token& stop);

}  // namespace connector
