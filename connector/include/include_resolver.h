#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "binlog/scan/selection.h"
#include "binlog/stream/net_changes.h"
#include "binlog/stream/transaction.h"
#include "connector/config/config.h"

namespace connector {

// Reads rows from the source for `include`. Calls throw Outage or Fault.
class RowSource {
 public:
  virtual ~RowSource() = default;

  // Once `after`, if there is one, is readable. `clauses` is made anew if the table turns out to have changed.
  virtual binlog::Selection select(const binlog::TableName& name,
                                   const std::function<std::string(const binlog::TableDef&)>& clauses,
                                   const binlog::Commit* after) = 0;
};

// Finds the rows that an `include` adds to a message. It borrows all that it is given. One thread.
class IncludeResolver {
 public:
  using Visitor = std::function<void(const binlog::Row&, const binlog::TablePtr&)>;

  struct Wanted {
    const Include& include;
    const binlog::TableName& table;
    const binlog::Row& parent;
    std::span<const size_t> parent_columns;
  };

  // `source` may be null if no rule has an `include`.
  IncludeResolver(const Config& config, bool fold_case, RowSource* source, std::stop_token stop);

  // Null for rows that come from a scan.
  void begin(const binlog::Transaction* transaction);
  bool has_transaction() const { return transaction_ != nullptr; }

  // Each visits the matching rows in order, and says whether there were any.
  // Those that the transaction left behind or, with `deleted`, those that it deleted.
  bool in_transaction(const Wanted& wanted, bool deleted, const Visitor& visit);
  bool in_source(const Wanted& wanted, const Visitor& visit);

 private:
  struct Link {
    binlog::ChangeAddress row;
    uint64_t earlier = 0;  // the number, from 1, of the link before it with the same key
  };
  // An include that can draw on one table of the transaction.
  struct Use {
    const Include* include;
    std::vector<size_t> columns;
  };

  void build_index();
  std::vector<Use> uses_of(const binlog::TableDef& table) const;
  base::Hash key(const Include& include, const binlog::TableName& table, bool deleted, const binlog::Row& row,
                 std::span<const size_t> columns);

  const Config& config_;
  bool fold_case_;
  RowSource* source_;
  std::stop_token stop_;
  const binlog::Transaction* transaction_ = nullptr;
  bool indexed_ = false;
  binlog::NetChanges net_changes_;
  binlog::ChangeCursor cursor_;
  base::SpillMap last_links_;
  base::Spool links_;
  std::vector<binlog::ChangeAddress> found_;
  std::string text_;
  std::string scratch_;
};

}  // namespace connector
