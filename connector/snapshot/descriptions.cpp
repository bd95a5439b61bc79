#include "connector/snapshot/descriptions.h"

#include <spdlog/spdlog.h>
#include <utility>

namespace connector {

Descriptions::Description Descriptions::take(
    binlog::TableReader& reader, const binlog::TableName& table,
    const std::function<std::vector<binlog::TableName>(size_t most)>& upcoming) {
  constexpr size_t kMostAhead = 100;
  if (const auto names = ahead_.contains(table) ? std::vector<binlog::TableName>() : upcoming(kMostAhead);
      names.size() > 1) {
    ahead_.clear();
    for (const binlog::TableName& name : names) ahead_[name];
    try {
      for (auto& [name, description] : reader.describe(names)) ahead_[name] = std::move(description);
    } catch (const base::Fault& fault) {
      // The fault may be that of any one of them, and comes again in that table's turn.
      spdlog::debug("describing tables one by one: {}", fault.what());
    }
  }
  if (const auto known = ahead_.find(table); known != ahead_.end() && known->second)
    return *std::exchange(known->second, std::nullopt);
  return reader.describe({&table, 1})[table];
}

}  // namespace connector
