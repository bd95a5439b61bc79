#pragma once

#include <optional>
#include <set>
#include <string>

#include "binlog/client/source.h"

namespace binlog {

// A transaction, as far as it can be told without knowing its tables' columns.
struct Summary {
  Commit commit;
  std::set<std::string> contents;  // such as "inserts into shop.orders"
};

// The first transaction after a position; empty at the log's end. Throws as a LogReader does.
std::optional<Summary> summarise_next(const Source& source, const Position& position);

}  // namespace binlog
