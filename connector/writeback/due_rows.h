#pragma once

#include <span>
#include <string>
#include <vector>

#include "binlog/scan/table_reader.h"
#include "connector/config/rule_config.h"

namespace connector {

// Finds, on the writer, the rows that a `resend` is about: those to send again, and those to give up on. It only reads,
// and serves for one round. One thread at a time. Calls throw as a TableReader does.
class DueRows {
 public:
  virtual ~DueRows() = default;

  // In the order of their names.
  virtual std::vector<binlog::TablePtr> tables(const binlog::TableFilter& filter) = 0;
  virtual binlog::Chunk read(const Resend& resend, const binlog::TablePtr& table, const binlog::ScanCursor& cursor) = 0;
  // Those that are still due of the rows with these keys, which are literals, as they are now.
  virtual binlog::RowSet read_again(const Resend& resend, const binlog::TablePtr& table,
                                    std::span<const std::string> keys) = 0;
  // Those of `which` that have no partner.
  virtual std::vector<size_t> without_partner(const Unless& unless, const binlog::RowSet& rows,
                                              std::span<const size_t> which) = 0;
  // The end of the source's log, once that has all that the writer has now.
  virtual binlog::FilePosition source_end() = 0;
};

}  // namespace connector
