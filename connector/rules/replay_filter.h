#pragma once

#include <optional>
#include <string>

#include "binlog/schema/table_filter.h"
#include "sinks/batch.h"

namespace connector {

// Which messages a replay sends.
struct ReplayFilter {
  std::optional<std::string> type;
  // As a person would type it: 42 also finds {"id":42}, and the bytes of an int64.
  std::optional<std::string> key;
  std::optional<size_t> rule;  // an index into Config::rules
  std::optional<binlog::TablePattern> table;
  std::optional<uint64_t> change;  // among those of its table in a transaction, counted from 1

  // `ordinal` is empty for a `t` and for a scanned row.
  bool passes(size_t index, const binlog::TableName& name, std::optional<uint64_t> ordinal, bool fold_case) const {
    return (!rule || rule == index) && (!table || table->matches(name, fold_case)) &&
           (!change || ordinal == *change - 1);
  }
  bool passes(const sinks::Message& message) const;
};

}  // namespace connector
