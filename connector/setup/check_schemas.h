#pragma once

#include <span>
#include <stop_token>

#include "connector/binding/rule_table.h"
#include "connector/setup/finding.h"

namespace connector {

// Reports what the registry would refuse of the schemas that these captured tables have now, and keys that would move.
// A moving key is a problem for a name that `is_new`, which may be taking over another program's topics, and otherwise
// a warning. Changes nothing. Throws Outage if the registry is away.
void check_schemas(const Naming& naming, std::span<const binlog::TablePtr> tables, bool is_new,
                   const std::stop_token& stop, const Reporter& report);

}  // namespace connector
