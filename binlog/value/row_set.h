#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "binlog/value/row.h"

namespace binlog {

// Rows of one table and one origin, with their own copies of the cells. One thread at a time.
class RowSet {
 public:
  RowSet(TablePtr table, Row::Origin origin) : table_(std::move(table)), origin_(origin) {}
  RowSet(RowSet&&) = default;
  RowSet& operator=(RowSet&&) = default;

  // One cell for each column; NULL is a view whose data() is null.
  void add(std::span<const std::string_view> cells);
  void add(const Row& row) { add(row.cells()); }

  const TablePtr& table() const { return table_; }
  bool empty() const { return cells_.empty(); }
  size_t size() const { return cells_.size() / table_->columns.size(); }
  // The memory that the rows take.
  size_t bytes() const { return cell_bytes_ + cells_.size() * sizeof(std::string_view); }

  // The row borrows from the set until the next `add`. Moving the set does not end that.
  Row operator[](size_t index) const {
    const size_t width = table_->columns.size();
    return {*table_, std::span(cells_).subspan(index * width, width), origin_};
  }

 private:
  TablePtr table_;
  Row::Origin origin_;
  std::vector<std::vector<char>> blocks_;  // none is filled past its capacity, so cells never move
  std::vector<std::string_view> cells_;
  size_t cell_bytes_ = 0;
};

}  // namespace binlog
