#pragma once

#include <functional>
#include <memory>

#include "binlog/gate/gate.h"
#include "binlog/scan/table_reader.h"
#include "connector/queue/batch_queue.h"
#include "connector/registry/schema_registry.h"
#include "connector/rules/renderer.h"

namespace connector {

// What the threads that make messages share, from one connection to the source until the next outage. It borrows all
// of it. Any thread may read it.
struct Attempt {
  const Config& config;
  const Identities& identities;
  SharedAliases& aliases;
  Renderer::Options rendering;
  uint32_t source_id = 0;  // the source's server_id
  Sizes sizes;
  base::Scheduler& scheduler;
  Status& status;
  BatchQueue& queue;
  std::stop_token stop;
  // Each of these has connections of its own, which it opens when they are first needed.
  std::function<std::unique_ptr<binlog::TableReader>()> new_table_reader;
  std::function<std::unique_ptr<binlog::Gate>()> new_source_gate;
  OpenRegistry open_registry;    // may be null
  KnownTables* known = nullptr;  // null unless the config needs declarations

  // With the renames that the stream has seen by now.
  Naming naming() const { return {&config, aliases.get(), rendering.fold_case, known}; }
  RuleTable rule_table(const RuleConfig& rule, const binlog::TableDef& table) const { return {naming(), rule, table}; }
};

// Waits until the gate passes the target, saying so meanwhile. Throws as the gate does.
void wait_until_readable(binlog::Gate& gate, binlog::GateTarget target, const base::Clock& clock, Status& status,
                         Status::Holds holds);

}  // namespace connector
