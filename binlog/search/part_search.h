#pragma once

#include <map>
#include <optional>

#include "binlog/client/source.h"
#include "binlog/search/point.h"

namespace binlog {

// The first changes of a transaction.
struct TransactionPart {
  Commit commit;
  std::map<TableName, uint64_t> changes;  // how many, by table
};

// What a point inside a transaction comes to.
struct Split {
  FilePosition boundary;                // between transactions
  std::optional<TransactionPart> part;  // of the transaction at `boundary`; empty if none is left half done
};

// Throws Fault if the log has no such point.
Split split_at(Source& source, const Within& point);

}  // namespace binlog
