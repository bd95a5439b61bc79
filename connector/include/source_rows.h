#pragma once

#include <map>
#include <memory>
#include <optional>
#include <unordered_map>

#include "binlog/scan/table_reader.h"
#include "connector/include/compiled_include.h"
#include "connector/include/match_key.h"
#include "connector/monitor/status.h"

namespace connector {

// Reads included rows from the source, for many parents with one query. It borrows `tables` and `status`. One thread.
// Calls throw as a TableReader does, and ConfigError for a missing column.
class SourceRows {
 public:
  static constexpr size_t kMostParents = 512;

  SourceRows(binlog::TableReader& tables, Status& status, base::BlockedCalls::Holds holds)
      : tables_(tables), status_(status), holds_(holds) {}

  // Null if the parent's rows have not been fetched. They last until the next `fetch` for that include.
  const IncludedRows* fetched(const CompiledInclude& include, const binlog::Row& parent);
  // Reads the rows of the first parent, and of as many of the others as fit in memory. No parent has a NULL to match.
  const IncludedRows& fetch(const CompiledInclude& include, std::span<const binlog::Row> parents);

  // Whether `partner` needs no query.
  bool knows_partner(const CompiledInclude& include) const { return definitions_.contains(include.table()); }
  // The included table. Throws Fault if it is missing; but if the parent's table is gone too, it is null.
  const binlog::TablePtr& partner(const CompiledInclude& include);

  // From now on, rows are read again.
  void forget_rows() { batches_.clear(); }
  // Call it after DDL.
  void forget_tables() { definitions_.clear(); }

 private:
  // The last query of one include on one table.
  struct Batch {
    std::optional<MatchColumns> match;
    std::optional<binlog::RowSet> rows;
    std::unordered_map<std::string, IncludedRows> by_key;
    size_t most_parents = kMostParents;
  };

  Batch& batch_of(const CompiledInclude& include);
  // Returns false, having lowered `most_parents`, if the answer cannot be shared out among so many.
  bool try_fetch(const CompiledInclude& include, std::span<const binlog::Row> parents, Batch& batch);
  const std::string& key(const Batch& batch, const binlog::Row& row, std::span<const size_t> columns);

  binlog::TableReader& tables_;
  Status& status_;
  base::BlockedCalls::Holds holds_;
  std::map<binlog::TableName, binlog::TablePtr> definitions_;
  std::map<const Include*, std::map<binlog::TableName, Batch>> batches_;
  std::string key_;
};

}  // namespace connector
