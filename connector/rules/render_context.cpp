#include "connector/rules/render_context.h"

#include <utility>

#include "connector/config/times.h"
#include "connector/format/value_text.h"
#include "connector/rules/message_id.h"

namespace connector {

void RenderContext::begin(const binlog::Commit& commit, const binlog::Position* before, sinks::Batch& batch) {
  commit_ = &commit;
  before_ = before;
  batch_ = &batch;
  hash_.reset();
  source_is_set_ = false;
  uses_of_now_ = 0;
  event_headers_.clear();
}

const base::Hash& RenderContext::transaction_hash() {
  if (!hash_) hash_ = hash_transaction(*commit_, server_uuid_, hashed_);
  return *hash_;
}

int64_t RenderContext::now_ns() {
  constexpr unsigned kChangesPerReading = 32;
  if (uses_of_now_++ % kChangesPerReading == 0)
    now_ns_ = std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
  return now_ns_;
}

const ChangeSource& RenderContext::change_source() {
  if (!std::exchange(source_is_set_, true)) source_.set(*commit_);
  return source_;
}

std::span<const sinks::Header> RenderContext::event_headers() {
  if (!event_headers_.empty()) return event_headers_;
  if (before_ != nullptr) {
    const binlog::GtidSet* gtids = before_->gtids();
    if (gtids == nullptr) {
      position_ = commit_->start.text();
    } else if (gtids->is_one_range() || !commit_->gtid) {
      position_ = before_->text();
    } else {
      // The whole set can take kilobytes.
      commit_->gtid->append_to(position_ = "before:");
    }
    event_headers_.push_back({"position", position_});
  }
  committed_at_.clear();
  append_text(committed_at_, binlog::Timestamp{utc_date_time(commit_->time(), 6)});
  event_headers_.push_back({"committed_at", committed_at_});
  if (replay_) event_headers_.push_back({"replay", "true"});
  return event_headers_;
}

void RenderContext::add(const sinks::Message& message) {
  if (!replay_ || replay_->passes(message)) batch_->add(message);
}

}  // namespace connector
