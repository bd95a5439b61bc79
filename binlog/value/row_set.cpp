#include "binlog/value/row_set.h"

#include <algorithm>

#include "base/assert.h"

namespace binlog {

void RowSet::add(std::span<const std::string_view> cells) {
  constexpr size_t kSmallestBlock = 256;
  constexpr size_t kLargestBlock = size_t{256} << 10;
  ASSERT_HOLDS(cells.size() == table_->columns.size());
  size_t size = 0;
  for (const std::string_view cell : cells) size += cell.size();
  if (blocks_.empty() || blocks_.back().capacity() - blocks_.back().size() < size) {
    blocks_.emplace_back().reserve(std::max(size, std::clamp(cell_bytes_, kSmallestBlock, kLargestBlock)));
  }
  std::vector<char>& block = blocks_.back();
  for (const std::string_view cell : cells) {
    cells_.push_back(cell.data() == nullptr ? cell : std::string_view(block.data() + block.size(), cell.size()));
    block.insert(block.end(), cell.begin(), cell.end());
  }
  cell_bytes_ += size;
}

}  // namespace binlog
