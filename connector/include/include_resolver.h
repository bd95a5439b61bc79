#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "connector/include/source_rows.h"
#include "connector/include/transaction_index.h"

namespace connector {

// Finds the rows that includes add to a message: in its transaction where that has them all, and else on the source.
// It borrows all that it is given. One thread. Calls throw as SourceRows does.
class IncludeResolver {
 public:
  // A row that makes a message. A selected row has only `after`.
  struct Parent {
    const binlog::Change& change;
    bool from_log = true;

    const binlog::Row& row() const { return change.after ? change.after : change.before; }
  };

  IncludeResolver(const Config& config, binlog::TableReader& tables, Status& status, base::BlockedCalls::Holds holds,
                  std::stop_token stop)
      : index_(config, std::move(stop)), source_(tables, status, holds) {}

  // Starts on the parents of a transaction, which it borrows until the next start.
  void start_transaction(const binlog::Transaction& transaction) { index_.open(transaction); }
  // From now on, rows are read from the source again.
  void forget_rows() { source_.forget_rows(); }
  void forget_tables() { source_.forget_tables(); }

  // Whether the parent reads the source unless its transaction has the rows.
  static bool may_read_source(const CompiledInclude& include, const Parent& parent);
  bool reads_source(const CompiledInclude& include, const Parent& parent);
  // Whether `resolve` can do without `fetch`.
  bool is_at_hand(const CompiledInclude& include, const Parent& parent);
  // `parents` all read the source. The first is at hand afterwards, and usually all are; so are those that do not.
  void fetch(const CompiledInclude& include, std::span<const binlog::Row> parents);
  // The rows for each of a message's includes, which must be at hand. They last until the next call.
  std::span<const IncludedRows> resolve(std::span<const CompiledInclude> includes, const Parent& parent);

 private:
  TransactionIndex index_;
  SourceRows source_;
  std::vector<binlog::RowSet> copies_;
  std::vector<IncludedRows> resolved_;
};

}  // namespace connector
