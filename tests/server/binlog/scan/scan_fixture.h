#pragma once

#include <gmock/gmock.h>

#include "binlog/scan/server_table_reader.h"
#include "tests/support/shared.h"
#include "tests/support/shop.h"

namespace support {

// A reader, under an account of its own with the usual grants, and a table `t` whose column `n` numbers its rows.
class ScanTest : public testing::Test {
 protected:
  using Numbers = std::vector<int>;

  explicit ScanTest(MySql& server = shared_mysql());

  // `definitions` follows `n INT NOT NULL`, and `values` is a SELECT list for the other columns, in terms of n from 0.
  void create(const std::string& definitions, const std::string& values, int rows, const std::string& options = "");
  binlog::TablePtr table() { return reader_.definition({shop_.database(), "t"}); }
  // In the order of `clauses`.
  Numbers selected(const std::string& clauses = "ORDER BY n");
  static Numbers numbers(const binlog::RowSet& rows);
  static Numbers sorted(Numbers numbers);

  // Reads one chunk and moves `cursor_`.
  Numbers step(const binlog::TablePtr& definition, const std::string& condition = "");
  // Reads from `cursor_` to the end.
  Numbers rest(const std::string& condition = "");
  // Every row, as the log has it when it is updated.
  binlog::RowSet logged_rows();
  // The sorted numbers of the rows for which awaits_scan holds.
  Numbers awaited(const binlog::RowSet& rows, const std::string& condition);
  Numbers awaited() { return awaited(logged_rows(), ""); }

  // What the reader's session has done so far: the sum of the status variables that are LIKE `pattern`.
  uint64_t work(std::string_view pattern);
  uint64_t rows_read() { return work("Handler_read%"); }

  MySql& server_;
  Shop shop_;
  binlog::Source source_;
  binlog::ServerTableReader reader_;
  binlog::ScanCursor cursor_;
  bool more_ = true;
};

}  // namespace support
