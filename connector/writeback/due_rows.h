#pragma once

#include <optional>
#include <vector>

#include "binlog/scan/table_scan.h"
#include "connector/rules/rule_set.h"
#include "connector/writeback/writer.h"

namespace connector {

// Finds the rows of one table that one `resend` is about. It only reads. One thread; it borrows all that it is given.
// Calls throw as a Session does.
class DueRows {
 public:
  struct Page {
    binlog::Selection rows;
    std::vector<size_t> due;  // the rows that pass `when` and `unless`
  };

  // `session` is on the writer, and prepared for Selection.
  DueRows(const Config& config, size_t rule, const Resend& resend, binlog::TablePtr table, binlog::Session& session,
          RuleSet& rules, const std::stop_token& stop);

  // The next rows after the cursor, which it moves. `more` is false at the table's end.
  Page next(binlog::ScanCursor& cursor, bool& more);
  // The due rows of a page, as they are now.
  Page again(const Page& page);

  // Whether a row has had all its tries.
  bool exhausted(const binlog::Row& row) const;

 private:
  Page sift(binlog::Selection rows);
  void drop_partnered(Page& page);

  size_t rule_;
  const Resend& resend_;
  binlog::TablePtr table_;
  binlog::Session& session_;
  RuleSet& rules_;
  std::string condition_;
  binlog::TableScan scan_;
  std::optional<binlog::Session> partners_;
};

// The literals of some rows' keys.
std::vector<std::string> key_literals(const binlog::Selection& rows, std::span<const size_t> which);

}  // namespace connector
