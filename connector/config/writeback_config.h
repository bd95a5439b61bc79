#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "binlog/client/endpoint.h"
#include "binlog/wire/table_name.h"
#include "connector/config/column_config.h"

namespace connector {

struct MarkSent {
  std::vector<Condition> from;
  std::vector<Condition> set;
  std::optional<ColumnName> stamp;
  bool remove = false;
};

// Leaves out the rows that have a partner in a table, which may be on another server.
struct Unless {
  std::optional<binlog::Endpoint> endpoint;  // by default the writer
  binlog::TableName table;
  std::vector<ColumnPair> match;
};

struct Resend {
  std::string origin;
  std::string where;  // SQL
  std::chrono::milliseconds every = std::chrono::minutes(1);
  uint64_t max_rows = 1000;
  std::optional<Unless> unless;
  std::optional<ColumnName> count;
  std::optional<uint64_t> limit;
  std::vector<Condition> give_up;
};

}  // namespace connector
