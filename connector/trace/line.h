#pragma once

#include <functional>
#include <optional>
#include <string>

#include "connector/trace/standing.h"
#include "sinks/finder.h"

namespace connector {

// One change of the traced row under one rule. It has none of the row's values, but for those in the message's address.
struct TraceLine {
  base::Instant time;
  std::string position;
  binlog::TableName table;
  std::string op;  // insert, update or delete; empty if the transaction's rows cannot be read
  std::string rule;
  Standing standing;
  std::string id;  // of the message or the dead letter; empty if there is none
  std::string topic;
  std::optional<sinks::Finder::Found> found;
};

using TraceReporter = std::function<void(const TraceLine&)>;

// With its line end.
std::string as_text(const TraceLine& line);
std::string as_json(const TraceLine& line);

}  // namespace connector
