#pragma once

#include <optional>

#include "binlog/client/source.h"
#include "binlog/scan/table_scan.h"
#include "connector/writeback/due_rows.h"
#include "connector/writeback/writer.h"

namespace connector {

// The DueRows of MySQL servers. It borrows `config` and `source`, and has connections of its own.
class ServerDueRows final : public DueRows {
 public:
  // Throws Fault if the writer is a replica.
  ServerDueRows(const Config& config, const binlog::Source& source);

  std::vector<binlog::TablePtr> tables(const binlog::TableFilter& filter) override;
  binlog::Chunk read(const Resend& resend, const binlog::TablePtr& table, const binlog::ScanCursor& cursor) override;
  binlog::RowSet read_again(const Resend& resend, const binlog::TablePtr& table,
                            std::span<const std::string> keys) override;
  std::vector<size_t> without_partner(const Unless& unless, const binlog::RowSet& rows,
                                      std::span<const size_t> which) override;
  binlog::FilePosition source_end() override;

 private:
  const Config& config_;
  const binlog::Source& source_;
  Writer writer_;
  binlog::Session selecting_;
  std::optional<binlog::TableScan> scan_;
  std::pair<const Resend*, binlog::TablePtr> scanned_;  // what `scan_` is for
  std::optional<binlog::Session> partners_;
};

}  // namespace connector
