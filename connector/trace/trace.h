#pragma once

#include <optional>
#include <stop_token>
#include <string>

#include "connector/config/config.h"
#include "connector/monitor/status.h"
#include "connector/trace/line.h"

namespace connector {

struct TraceQuestion {
  binlog::TablePattern tables;
  std::string key;  // as RowKey takes it
  binlog::Point from;
  std::filesystem::path schema_dump;  // may be empty
};

// Reads the log from `question.from` to its end, and reports each change of the row under each rule on its table, in
// order. `stored` is the sink's state. It changes nothing, and throws Outage or Fault.
void trace_row(Config config, const TraceQuestion& question, const std::optional<sinks::State>& stored, Status& status,
               const std::stop_token& stop, const TraceReporter& report);

}  // namespace connector
