#pragma once

#include <optional>
#include <span>
#include <stop_token>
#include <vector>

#include "base/rebuff.h"
#include "binlog/client/session.h"
#include "binlog/value/table.h"
#include "binlog/wire/malformed.h"
#include "connector/binding/rule_table.h"

namespace connector {

struct WritebackProblems {
  std::vector<base::Fault> faults;
  std::string read_only;  // the writer's words, if it takes no writes at present
};

// What would stop mark_sent and resend on these tables: the writer's role, its grants, and the SQL of the config.
// It changes nothing. Throws Outage if a server is away.
WritebackProblems writeback_problems(const Naming& naming, std::span<const binlog::TablePtr> tables,
                                     const std::stop_token& stop);

// What keeps a resend from telling when the source has caught up with its writer, if anything does.
std::optional<base::Rebuff> lineage_problem(binlog::Session& source, binlog::Session& writer);

}  // namespace connector
