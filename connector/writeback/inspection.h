#pragma once

#include <span>
#include <stop_token>
#include <vector>

#include "binlog/value/table.h"
#include "binlog/wire/malformed.h"
#include "connector/config/config.h"

namespace connector {

struct WritebackProblems {
  std::vector<base::Fault> faults;
  std::string read_only;  // the writer's words, if it takes no writes at present
};

// What would stop mark_sent and resend on these tables: the writer's role, its grants, and the SQL of the config.
// It changes nothing. Throws Outage if a server is away.
WritebackProblems writeback_problems(const Config& config, std::span<const binlog::TablePtr> tables, bool fold_case,
                                     const std::stop_token& stop);

}  // namespace connector
