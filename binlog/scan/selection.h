#pragma once

#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "binlog/client/session.h"
#include "binlog/value/row.h"

namespace binlog {

// Readies a session for Selection: text arrives unconverted, and a lock is not waited for long.
void prepare_for_selection(Session& session);

// The rows of one SELECT, with the values that they have in the log. It owns their bytes.
class Selection {
 public:
  // `clauses` follows the table's name. Rows past `most_bytes` are dropped, though never the first.
  Selection(Session& session, TablePtr table, std::string_view clauses,
            size_t most_bytes = std::numeric_limits<size_t>::max());
  Selection(Selection&&) = default;
  Selection& operator=(Selection&&) = default;

  const TablePtr& table() const { return table_; }
  size_t size() const { return cells_.size() / table_->columns.size(); }
  size_t bytes() const { return bytes_.size(); }
  bool cut_short() const { return cut_short_; }

  // It borrows from the selection.
  Row operator[](size_t index) const {
    const size_t width = table_->columns.size();
    return {*table_, std::span(cells_).subspan(index * width, width), Row::Origin::select};
  }

 private:
  TablePtr table_;
  std::vector<char> bytes_;
  std::vector<std::string_view> cells_;
  bool cut_short_ = false;
};

}  // namespace binlog
