#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "connector/writeback/key_list.h"

namespace connector {

// Which of a table's rows are changed together, and in what order. A statement that waits in vain does not tell for
// which row, so its rows go to the back in two halves. Thus a few rows that must wait do not hold the rest for ever.
class Turns {
 public:
  // The rows of each transaction, at most 1,000.
  std::vector<Rows> divide(const KeyList& keys, const Rows& rows) const;
  void put_back(const KeyList& keys, const Rows& rows);
  void forget(const KeyList& keys, const Rows& rows);

 private:
  std::unordered_map<std::string, uint64_t> turns_;  // by key, of the rows that were put back
  uint64_t last_turn_ = 0;
};

}  // namespace connector
