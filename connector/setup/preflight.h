#pragma once

#include <span>

#include "binlog/client/source.h"
#include "binlog/value/table.h"
#include "connector/binding/rule_table.h"
#include "connector/setup/finding.h"

namespace connector {

// What a start has to do besides streaming.
struct Duties {
  bool scans = false;        // some table awaits a snapshot
  bool writes_back = false;  // mark_sent and resend are at work, if the rules have any
  bool takes_over = false;   // a name's first start, which will register schemas
};

// Reports all that would stop or hold up a run on these captured tables: the gate, the writer, the account's limit of
// connections, and the place for spill files. Both `check` and `run` ask this. It changes nothing, and throws Outage if
// the source is away.
void preflight(const Naming& naming, binlog::Source& source, std::span<const binlog::TablePtr> tables, Duties duties,
               const Reporter& report);

}  // namespace connector
