#include "connector/writeback/turns.h"

#include <map>

namespace connector {
namespace {

constexpr size_t kRowsPerTurn = 1000;
constexpr size_t kMostRemembered = 100'000;  // a caller need not come back for its rows

}  // namespace

std::vector<Rows> Turns::divide(const KeyList& keys, const Rows& rows) const {
  std::map<uint64_t, Rows> by_turn;
  for (const size_t row : rows) {
    const auto found = turns_.empty() ? turns_.end() : turns_.find(keys.tuple(row));
    by_turn[found == turns_.end() ? 0 : found->second].push_back(row);
  }
  std::vector<Rows> parts;
  for (const auto& [turn, together] : by_turn) {
    for (size_t i = 0; i < together.size(); ++i) {
      if (i % kRowsPerTurn == 0) parts.emplace_back();
      parts.back().push_back(together[i]);
    }
  }
  return parts;
}

void Turns::put_back(const KeyList& keys, const Rows& rows) {
  if (turns_.size() > kMostRemembered) turns_.clear();
  for (size_t i = 0; i < rows.size(); ++i) turns_[keys.tuple(rows[i])] = last_turn_ + (i < rows.size() / 2 ? 1 : 2);
  last_turn_ += 2;
}

void Turns::forget(const KeyList& keys, const Rows& rows) {
  if (turns_.empty()) return;
  for (const size_t row : rows) turns_.erase(keys.tuple(row));
}

}  // namespace connector
