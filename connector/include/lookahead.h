#pragma once

#include <deque>
#include <exception>
#include <functional>
#include <span>
#include <vector>

#include "binlog/stream/transaction_source.h"

namespace connector {

// Passes a stream on unchanged. On request it takes in a window of small transactions before it yields the first, so
// that one query can fetch the included rows of them all. It borrows `stream`. One thread.
class Lookahead final : public binlog::TransactionSource {
 public:
  // Whether rows of a definition can no longer change which tables the stream is to capture.
  using IsSettled = std::function<bool(const binlog::TableDef&)>;

  Lookahead(binlog::TransactionSource& stream, std::filesystem::path spill_directory, IsSettled is_settled)
      : stream_(stream), spill_directory_(std::move(spill_directory)), is_settled_(std::move(is_settled)) {}

  const binlog::StreamItem& current() const override { return next_ > 0 ? slots_[next_ - 1].item : stream_.current(); }
  // What the stream throws comes in its place, after the transactions before it.
  const binlog::StreamItem& next() override;
  void reconsider_tables() override { stream_.reconsider_tables(); }

  // Whether the window has been yielded, and the stream has come to the last place that `read_ahead_to` was given.
  bool needs_end() const { return is_spent() && (end_.file.empty() || current().here.covers(end_)); }
  // The log is known to reach so far, so that reading up to there does not wait for the application.
  void read_ahead_to(binlog::FilePosition end) { end_ = std::move(end); }
  // Asks for a window after this one, if the end allows.
  void want_more() { is_wanted_ = true; }

  // Counts the windows. An item that was not read ahead is a window by itself.
  uint64_t window() const { return window_; }
  // The transactions of the window that follow the current one.
  std::span<const binlog::Transaction* const> upcoming() const { return std::span(transactions_).subspan(next_); }

 private:
  struct Slot {
    binlog::Transaction transaction;
    binlog::StreamItem item;
  };

  bool is_spent() const { return next_ == transactions_.size() && !is_holding_ && !failure_; }
  void fill();
  bool can_copy(const binlog::StreamItem& item) const;

  binlog::TransactionSource& stream_;
  const std::filesystem::path spill_directory_;
  const IsSettled is_settled_;
  binlog::FilePosition end_;
  bool is_wanted_ = false;
  uint64_t window_ = 0;
  std::deque<Slot> slots_;                                // kept from window to window
  std::vector<const binlog::Transaction*> transactions_;  // of the slots that are in use
  size_t next_ = 0;
  // What ended the window: the stream's current item, which is yet to be yielded, or a failure.
  bool is_holding_ = false;
  std::exception_ptr failure_;
};

}  // namespace connector
