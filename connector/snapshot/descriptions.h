#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "binlog/scan/table_reader.h"

namespace connector {

// Describes the tables of a snapshot many at a time, since a small table's description costs more than its rows.
// Each description is handed out once. One thread. Calls throw as a TableReader does.
class Descriptions {
 public:
  using Description = binlog::TableReader::Description;

  // `upcoming` names the tables that may be asked for next. The result has no table if the source does not describe it.
  Description take(binlog::TableReader& reader, const binlog::TableName& table,
                   const std::function<std::vector<binlog::TableName>(size_t most)>& upcoming);
  // Call it when DDL since they were read could go unnoticed.
  void forget() { ahead_.clear(); }

 private:
  // Empty for a table that must be described by itself.
  std::map<binlog::TableName, std::optional<Description>> ahead_;
};

}  // namespace connector
