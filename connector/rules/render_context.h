#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/hash.h"
#include "binlog/wire/position.h"
#include "connector/encoding/change_source.h"
#include "connector/rules/replay_filter.h"
#include "sinks/batch.h"

namespace connector {

// What all rules write their messages with: the facts of the current transaction, each worked out when it is first
// asked for, and buffers that are kept from row to row. One thread.
class RenderContext {
 public:
  struct Buffers {
    std::string id;
    std::string type;
    std::string topic;
    std::string exchange;
    std::string key;
    std::string other_key;
    std::string body;
    std::string scratch;
    std::vector<std::string> header_values;
    std::vector<sinks::Header> headers;
  };

  RenderContext(std::string server_uuid, std::optional<ReplayFilter> replay)
      : server_uuid_(std::move(server_uuid)), replay_(std::move(replay)) {}

  // Borrows all three until the next call. `before` is the position just before the transaction; a selected row has
  // none.
  void begin(const binlog::Commit& commit, const binlog::Position* before, sinks::Batch& batch);

  const std::optional<ReplayFilter>& replay() const { return replay_; }
  const binlog::Commit& commit() const { return *commit_; }
  const base::Hash& transaction_hash();
  const ChangeSource& change_source();
  // The time, which is read afresh for each transaction and every few changes.
  int64_t now_ns();
  // `position`, `committed_at` and `replay`, as far as they apply.
  std::span<const sinks::Header> event_headers();
  // That header's text; empty for a selected row.
  std::string_view position() { return before_ == nullptr ? std::string_view() : event_headers().front().value; }
  Buffers& buffers() { return buffers_; }

  // Copies the message to the batch, unless a replay's filter leaves it out.
  void add(const sinks::Message& message);
  // For a caller that has asked the filter itself.
  void add_unfiltered(const sinks::Message& message) { batch_->add(message); }

 private:
  std::string server_uuid_;
  std::optional<ReplayFilter> replay_;
  Buffers buffers_;

  const binlog::Commit* commit_ = nullptr;
  const binlog::Position* before_ = nullptr;
  sinks::Batch* batch_ = nullptr;
  std::optional<base::Hash> hash_;
  std::string hashed_;
  ChangeSource source_;
  bool source_is_set_ = false;
  int64_t now_ns_ = 0;
  unsigned uses_of_now_ = 0;
  std::string position_;
  std::string committed_at_;
  std::vector<sinks::Header> event_headers_;
};

}  // namespace connector
