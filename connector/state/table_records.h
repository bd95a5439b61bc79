#pragma once

#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "binlog/schema/foreign_key.h"
#include "connector/state/aliases.h"

namespace connector {

// Tables that were renamed out of an event's reach: from the name now to the name that the event matched. An entry
// goes once another table takes the former name.
using Departed = std::map<binlog::TableName, binlog::TableName>;

// What DDL has made of the tables, up to the checkpoint's `published`.
struct TableRecords {
  std::set<binlog::TableName> filled;  // the names under which consumers of [[changes]] may hold rows
  Departed departed;
  std::vector<binlog::ForeignKey> cascading_keys;
  Aliases aliases;

  bool operator==(const TableRecords&) const = default;
};

// What one transaction changes in TableRecords.
struct TableUpdate {
  std::vector<std::pair<binlog::TableName, bool>> filled;
  std::optional<Departed> departed;
  std::optional<std::vector<binlog::ForeignKey>> cascading_keys;
  std::optional<Aliases> aliases;

  bool empty() const { return filled.empty() && !departed && !cascading_keys && !aliases; }

  void apply_to(TableRecords& records) const {
    for (const auto& [table, is_filled] : filled)
      is_filled ? void(records.filled.insert(table)) : void(records.filled.erase(table));
    if (departed) records.departed = *departed;
    if (cascading_keys) records.cascading_keys = *cascading_keys;
    if (aliases) records.aliases = *aliases;
  }
};

}  // namespace connector
