#include "connector/include/lookahead.h"

#include <algorithm>
#include <utility>

namespace connector {
namespace {

constexpr size_t kMostInWindow = 512;
// Of row events. A larger transaction has enough rows to share a query by itself.
constexpr size_t kLargestCopy = size_t{32} << 10;
constexpr size_t kMostWindowBytes = size_t{256} << 10;

}  // namespace

const binlog::StreamItem& Lookahead::next() {
  if (next_ < transactions_.size()) return slots_[next_++].item;
  ++window_;
  transactions_.clear();
  next_ = 0;
  if (is_wanted_ && is_spent()) fill();
  if (!transactions_.empty()) return slots_[next_++].item;
  if (failure_) std::rethrow_exception(failure_);
  return std::exchange(is_holding_, false) ? stream_.current() : stream_.next();
}

void Lookahead::fill() try {
  is_wanted_ = false;
  for (size_t bytes = 0; transactions_.size() < kMostInWindow && bytes < kMostWindowBytes;) {
    if (end_.file.empty() || stream_.current().here.covers(end_)) return;
    const binlog::StreamItem& item = stream_.next();
    is_holding_ = !can_copy(item);
    if (is_holding_) return;
    if (slots_.size() == transactions_.size()) slots_.push_back({binlog::Transaction(spill_directory_)});
    auto& [transaction, copy] = slots_[transactions_.size()];
    transaction.commit = item.transaction->commit;
    transaction.savepoints = item.transaction->savepoints;
    transaction.rows.assign(item.transaction->rows);
    copy = item;
    copy.transaction = transactions_.emplace_back(&transaction);
    bytes += transaction.rows.size();
  }
} catch (const std::runtime_error&) {
  failure_ = std::current_exception();
}

// The stream must not read past anything that its reader may answer with `reconsider_tables`.
bool Lookahead::can_copy(const binlog::StreamItem& item) const {
  const binlog::Transaction* transaction = item.transaction;
  return transaction != nullptr && !item.published && transaction->ddl.empty() &&
         transaction->rows.size() <= kLargestCopy &&
         std::ranges::all_of(transaction->rows.tables(),
                             [&](const binlog::RowLog::Table& table) { return is_settled_(*table.definition); });
}

}  // namespace connector
