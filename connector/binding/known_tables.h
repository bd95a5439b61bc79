#pragma once

#include <mutex>
#include <span>

#include "binlog/schema/history.h"

namespace connector {

// The tables as DDL has declared them, at the stream's position. The server's catalogue forgets how DDL spelt a type,
// and a TRUNCATE has no table map, so scans and `t` messages take their schemas from here. Any thread may use it.
class KnownTables {
 public:
  // Null if the table is not known.
  binlog::SchemaPtr find(const binlog::TableName& table) const {
    const std::scoped_lock lock(mutex_);
    const auto found = schemas_.find(table);
    return found == schemas_.end() ? nullptr : found->second;
  }

  void learn(std::span<const binlog::SchemaChange> changes) {
    const std::scoped_lock lock(mutex_);
    for (const auto& [table, schema] : changes) {
      if (is_of_use(schema)) schemas_[table] = schema;
    }
  }

  // Applies the drops that `learn` leaves out. Call it once the changes' messages are made: a `t` needs the old schema.
  void forget(std::span<const binlog::SchemaChange> changes) {
    const std::scoped_lock lock(mutex_);
    for (const auto& [table, schema] : changes)
      binlog::apply_change({table, is_of_use(schema) ? schema : nullptr}, schemas_);
  }

 private:
  static bool is_of_use(const binlog::SchemaPtr& schema) {
    return schema && !schema->is_outline() && schema->is_declared();
  }

  mutable std::mutex mutex_;
  binlog::Schemas schemas_;
};

}  // namespace connector
