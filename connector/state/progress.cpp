#include "connector/state/progress.h"

#include <algorithm>
#include <utility>

#include "base/assert.h"

namespace connector {
namespace {

// The head is written with every batch, so it carries the progress of no more tables than this.
constexpr size_t kLongestJournal = 100;

bool has_epochs(const ScanRecord& scan) { return !scan.epochs.empty(); }

}  // namespace

Progress::Progress(const sinks::State& stored) : attachment_(stored.attachment) {
  DecodedState decoded = decode_state(stored);
  checkpoint_ = std::move(decoded.checkpoint);
  history_ = binlog::SchemaHistory::decode(decoded.history);
}

std::vector<binlog::SchemaChange> Progress::schemas_at_resume() const {
  binlog::SchemaHistory history = history_;
  history.rewind(checkpoint_.resume);
  return history.latest();
}

void Progress::move_to(const binlog::Position& position) {
  ASSERT_HOLDS(!read_);
  // Past what was read, there may be DDL that the history knows nothing of.
  if (!checkpoint_.published.covers(position)) history_ = {};
  later_schemas_ = history_.rewind(position);
  checkpoint_.published = checkpoint_.resume = position;
  checkpoint_.partial.clear();
  checkpoint_.skipped.clear();
  for (ScanRecord& scan : checkpoint_.scans) scan.epochs.clear();
  encoded_history_.reset();
  attachment_is_stale_ = unsealed_ = true;
}

// `resume` stays, so that the stream still follows any DDL in the transaction.
bool Progress::skip(const binlog::Commit& commit) {
  ASSERT_HOLDS(!read_ && !checkpoint_.published.covers(commit));
  checkpoint_.published.advance(commit);
  const auto sent = checkpoint_.partial.extract(commit.name());
  checkpoint_.skipped[commit.name()] = sent ? sent.mapped() : RowCounts();
  attachment_is_stale_ = unsealed_ = true;
  return !sent.empty();
}

void Progress::adopt(std::vector<RuleRecord> rules, std::vector<ScanRecord> scans, Marks marks) {
  ASSERT_HOLDS(!read_ && marks.rows() == checkpoint_.marks.rows());
  checkpoint_.rules = std::move(rules);
  checkpoint_.scans = std::move(scans);
  checkpoint_.pattern_scans.clear();
  checkpoint_.marks = std::move(marks);
  attachment_is_stale_ = unsealed_ = true;
}

const binlog::Position& Progress::start_reading(const std::string& server_uuid) {
  ASSERT_HOLDS(!read_);
  const binlog::Position& resume = checkpoint_.resume;
  ASSERT_HOLDS(resume.gtids() != nullptr || resume.server_uuid() == server_uuid);
  // Reading on brings the later steps again.
  std::ranges::move(history_.rewind(resume), std::back_inserter(later_schemas_));
  encoded_history_.reset();
  attachment_is_stale_ = true;
  return read_.emplace(resume.gtids() != nullptr ? binlog::Position(server_uuid, *resume.gtids()) : resume);
}

void Progress::pass_transaction(const binlog::Commit& commit, std::shared_ptr<const binlog::Position> oldest_prepare) {
  ASSERT_HOLDS(read_ && !read_->covers(commit));
  read_->advance(commit);
  oldest_prepare_ = std::move(oldest_prepare);
  if (!checkpoint_.partial.empty()) checkpoint_.partial.erase(commit.name());
}

void Progress::pass_part(const binlog::Commit& commit, const RowCounts& done) {
  ASSERT_HOLDS(read_ && !read_->covers(commit) && !checkpoint_.published.covers(commit));
  RowCounts& counts = checkpoint_.partial[commit.name()];
  for (const auto& [table, count] : done) {
    ASSERT_HOLDS(count >= counts[table]);
    counts[table] = count;
  }
  unsealed_ = true;
}

void Progress::learn(std::vector<binlog::SchemaStep> steps) {
  if (steps.empty()) return;
  for (binlog::SchemaStep& step : steps) history_.append(std::move(step));
  history_.trim(checkpoint_.resume);
  encoded_history_.reset();
  attachment_is_stale_ = unsealed_ = true;
}

void Progress::update_scan(const ScanUpdate& update) {
  ScanRecord& scan = checkpoint_.scans.at(update.scan);
  const auto known = scan.tables.find(update.table);
  const bool reopens = known != scan.tables.end() && known->second.done && update.progress && !update.progress->done;
  ASSERT_HOLDS(!reopens);
  attachment_is_stale_ |= update.ends_epochs && has_epochs(scan);
  update.apply_to(scan);
  journal_.emplace(update.scan, update.table);
  unsealed_ = unsealed_work_ = true;
}

void Progress::set_marks(Marks pending) {
  if (pending == checkpoint_.marks) return;
  checkpoint_.marks = std::move(pending);
  unsealed_ = unsealed_work_ = true;
}

void Progress::advance() {
  ASSERT_HOLDS(read_);
  unsealed_ |= !checkpoint_.published.covers(*read_);
  checkpoint_.published.advance(*read_);
  // An event's snapshot needs the log from its start, to know which rows the stream has announced.
  if (std::ranges::none_of(checkpoint_.scans, has_epochs)) {
    const binlog::Position& resume = oldest_prepare_ ? *oldest_prepare_ : *read_;
    ASSERT_HOLDS(resume.covers(checkpoint_.resume));
    unsealed_ |= !checkpoint_.resume.covers(resume);
    checkpoint_.resume = resume;
  }
  ASSERT_HOLDS(checkpoint_.published.covers(checkpoint_.resume));
}

sinks::State Progress::seal() {
  if (attachment_is_stale_ || journal_.size() > kLongestJournal || (!journal_.empty() && !is_scanning())) {
    if (!encoded_history_) encoded_history_ = history_.encode();
    std::string encoded = encode_attachment(checkpoint_, *encoded_history_);
    if (!attachment_ || *attachment_ != encoded) attachment_ = std::make_shared<const std::string>(std::move(encoded));
    journal_.clear();
  }
  attachment_is_stale_ = unsealed_ = unsealed_work_ = false;
  return {encode_head(checkpoint_, journal_), attachment_};
}

bool Progress::is_scanning() const {
  return std::ranges::any_of(checkpoint_.scans, [](const ScanRecord& scan) {
    return std::ranges::any_of(scan.tables, [](const auto& table) { return !table.second.done; });
  });
}

}  // namespace connector
