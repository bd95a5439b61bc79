#pragma once

#include <optional>
#include <vector>

#include "base/spill_map.h"
#include "binlog/stream/net_changes.h"
#include "binlog/value/row_set.h"
#include "connector/include/compiled_include.h"
#include "connector/include/match_key.h"

namespace connector {

// Finds included rows among the net changes of a transaction, in bounded memory. It borrows `config`. One thread.
class TransactionIndex {
 public:
  TransactionIndex(const Config& config, std::stop_token stop);

  // Borrows the transaction until the next call, and indexes it when it is first asked about.
  void open(const binlog::Transaction& transaction);

  // These are about the rows that the transaction left behind or, with `deleted`, those that it deleted.
  // They throw ConfigError for a missing column.
  bool has_rows(const CompiledInclude& include, const binlog::Row& parent, bool deleted);
  // Copies them, in the order of their first changes, up to just past the limits of an include. Empty if there are
  // none.
  std::optional<binlog::RowSet> find(const CompiledInclude& include, const binlog::Row& parent, bool deleted);

 private:
  struct Link {
    binlog::ChangeAddress row;
    uint64_t earlier = 0;  // the number, from 1, of the link before it with the same key
  };
  // An include that can draw on one table of the transaction.
  struct Use {
    const Include* include;
    size_t table;  // an index into RowLog::tables()
    MatchColumns match;
  };

  void build(const Naming& naming);
  // The number of the last link of the parent's rows; 0 if there is none.
  uint64_t last_link(const CompiledInclude& include, const binlog::Row& parent, bool deleted);
  base::Hash key(const Use& use, bool deleted, const binlog::Row& row, std::span<const size_t> columns);

  const Config& config_;
  std::stop_token stop_;
  const binlog::Transaction* transaction_ = nullptr;
  bool built_ = false;
  std::vector<Use> uses_;
  binlog::NetChanges net_changes_;
  binlog::ChangeCursor cursor_;
  base::SpillMap last_links_;
  base::Spool links_;
  std::vector<binlog::ChangeAddress> found_;
  std::string text_;
};

}  // namespace connector
