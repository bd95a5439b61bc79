#pragma once

#include <span>

#include "binlog/client/source.h"
#include "connector/binding/rule_table.h"
#include "connector/setup/finding.h"
#include "connector/snapshot/scan_plan.h"

namespace connector {

// How many rows `run` would send from the tables themselves. A count that takes over a few seconds is cut short.

void forecast_snapshots(const Naming& naming, binlog::Source& source, const ScanPlan& plan,
                        std::span<const binlog::TablePtr> tables, const Reporter& report);

// Also warns of each query that would read a whole table.
void forecast_resends(const Naming& naming, binlog::Source& source, std::span<const binlog::TablePtr> tables,
                      const Reporter& report);

}  // namespace connector
