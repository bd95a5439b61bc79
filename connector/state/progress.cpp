#include "connector/state/progress.h"

#include <algorithm>
#include <utility>

#include "base/assert.h"
#include "base/secret.h"

namespace connector {
namespace {

// The head is written with every batch, so it carries the progress of no more tables than this.
constexpr size_t kLongestJournal = 100;

// The head carries empty branches too. If one beyond this limit commits after a restart, its prepare is searched for.
constexpr size_t kMostEmptyBranches = 200;
constexpr size_t kMostOffsetMoves = 100;
constexpr size_t kMostDeadLetters = 100;

// The greatest position that both cover, where they are of one kind.
binlog::Position earlier_of(const binlog::Position& a, const binlog::Position& b) {
  if (a.gtids() == nullptr) return a.covers(b) ? b : a;
  return {a.server_uuid(), a.gtids()->minus(a.gtids()->minus(*b.gtids()))};
}

}  // namespace

Progress::Progress(const binlog::Position& start) : checkpoint_{start, start} {
  checkpoint_.id_secret = base::new_secret();
  checkpoint_.started = start.text();
}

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

void Progress::forget_log() {
  history_ = {};
  checkpoint_.tables.cascading_keys.clear();
}

void Progress::move_to(const binlog::Position& position) {
  ASSERT_HOLDS(!read_);
  // Past what was read, there may be DDL that the history and the keys know nothing of.
  const bool is_another_log = checkpoint_.last_fault && checkpoint_.last_fault->holds;
  if (is_another_log || !checkpoint_.published.covers(position)) forget_log();
  checkpoint_.published = checkpoint_.resume = position;
  checkpoint_.skipped.clear();
  for (ScanRecord& scan : checkpoint_.scans) scan.epochs.clear();
  move_back_to(position);
}

void Progress::move_back_to(const binlog::Position& position) {
  ASSERT_HOLDS(!read_ && checkpoint_.published.covers(position));
  change_positions([&](binlog::Position& each) { each = earlier_of(position, each); });
  const auto move_back = [&](std::string& text) {
    const auto start = binlog::Position::parse(position.server_uuid(), text);
    if (start && (start->gtids() == nullptr) == (position.gtids() == nullptr))
      text = earlier_of(position, *start).text();
  };
  move_back(checkpoint_.started);
  for (auto& [rule, start] : checkpoint_.rule_starts) move_back(start);
  later_schemas_ = history_.rewind(position);
  // What is read again is sent again, and whole.
  const auto is_ahead = [&](const auto& entry) {
    const auto gtid = binlog::Gtid::parse(entry.first);
    const auto start = binlog::FilePosition::parse(entry.first);
    if (position.gtids() != nullptr) return !gtid || !position.gtids()->contains(*gtid);
    return !start || start->covers(position.place());
  };
  std::erase_if(checkpoint_.skipped, is_ahead);
  for (ScanRecord& scan : checkpoint_.scans) {
    for (Epoch& epoch : scan.epochs) std::erase_if(epoch.partial, is_ahead);
  }
  std::erase_if(checkpoint_.unfollowed, [&](const std::string& name) { return !checkpoint_.skipped.contains(name); });
  checkpoint_.partial.clear();
  checkpoint_.log = {};
  checkpoint_.empty_branches.clear();
  release_fault();
  encoded_history_.reset();
  attachment_is_stale_ = unsealed_ = true;
}

void Progress::count_as_published(const binlog::TransactionPart& part) {
  ASSERT_HOLDS(!read_ && !checkpoint_.published.covers(part.commit));
  checkpoint_.log.last_sent.emplace().set(part.commit, checkpoint_.published.server_uuid());
  checkpoint_.partial[part.commit.name()] = part.changes;
  unsealed_ = true;
}

void Progress::forget_starts() {
  checkpoint_.started.clear();
  for (auto& [rule, start] : checkpoint_.rule_starts) start = checkpoint_.published.text();
  checkpoint_.offset_moves.clear();
  attachment_is_stale_ = unsealed_ = true;
}

void Progress::change_positions(const std::function<void(binlog::Position&)>& change) {
  change(checkpoint_.published);
  change(checkpoint_.resume);
  for (ScanRecord& scan : checkpoint_.scans) {
    for (Epoch& epoch : scan.epochs) change(epoch.from);
  }
}

void Progress::pass_renames(const std::vector<binlog::Effect>& effects, bool fold_case) {
  ASSERT_HOLDS(!read_);
  checkpoint_.tables.aliases.trace(effects, fold_case);
  checkpoint_.tables.aliases.renames.look_ahead(effects);
  for (ScanRecord& scan : checkpoint_.scans) {
    if (scan.is_of_changes()) continue;
    for (const binlog::Effect& effect : effects) {
      for (const auto& [from, to] : effect.successions) {
        const auto known = from && to ? scan.tables.find(*from) : scan.tables.end();
        if (known != scan.tables.end() && known->second.done) scan.tables[*to] = {.done = true};
      }
    }
  }
  attachment_is_stale_ = unsealed_ = true;
}

// `resume` stays, so that the stream still follows any DDL in the transaction.
bool Progress::skip(const binlog::Commit& commit, const std::string& server_uuid) {
  ASSERT_HOLDS(!read_ && !checkpoint_.published.covers(commit));
  checkpoint_.published.advance(commit);
  note_published(commit, server_uuid, Impact::messages);
  checkpoint_.unfollowed.insert(commit.name());
  const auto sent = checkpoint_.partial.extract(commit.name());
  checkpoint_.skipped[commit.name()] = sent ? sent.mapped() : RowCounts();
  attachment_is_stale_ = unsealed_ = true;
  return !sent.empty();
}

void Progress::note_move(OffsetMove move) {
  std::vector<OffsetMove>& moves = checkpoint_.offset_moves;
  // The name may have run before, and lost its checkpoint.
  if (move.from.empty()) checkpoint_.started.clear();
  if (checkpoint_.last_fault && !checkpoint_.last_fault->holds) checkpoint_.last_fault->is_past = true;
  moves.push_back(std::move(move));
  if (moves.size() > kMostOffsetMoves) moves.erase(moves.begin());
  attachment_is_stale_ = unsealed_ = true;
}

void Progress::note_fault(StoredFault fault) {
  if (checkpoint_.last_fault && checkpoint_.last_fault->holds) return;
  checkpoint_.last_fault = std::move(fault);
  attachment_is_stale_ = unsealed_ = true;
}

void Progress::release_fault() {
  if (checkpoint_.last_fault) checkpoint_.last_fault->holds = false;
  attachment_is_stale_ = unsealed_ = true;
}

void Progress::fit(const LogFit& fit) {
  ASSERT_HOLDS(!read_ && checkpoint_.log.silent.contains(fit.dropped));
  if (fit.dropped.empty() && fit.added.empty()) return;
  change_positions([&](binlog::Position& position) {
    binlog::GtidSet gtids = position.gtids()->minus(fit.dropped);
    gtids.add(fit.added);
    position = {position.server_uuid(), std::move(gtids)};
  });
  history_.rewind(checkpoint_.published);
  LogRecord& log = checkpoint_.log;
  log.silent = log.silent.minus(fit.dropped);
  log.untouched = log.untouched.minus(fit.dropped);
  log.silent.add(fit.added);
  log.untouched.add(fit.added);
  if (log.last && log.last->gtid && fit.dropped.contains(*log.last->gtid)) log.last.reset();
  attachment_is_stale_ = unsealed_ = true;
}

void Progress::adopt_tables(const std::set<uint64_t>& fingerprints, TableRecords tables,
                            binlog::EmptyBranches empty_branches) {
  ASSERT_HOLDS(!read_);
  std::map<uint64_t, std::string>& starts = checkpoint_.rule_starts;
  bool has_changed = std::erase_if(starts, [&](const auto& start) { return !fingerprints.contains(start.first); }) > 0;
  for (const uint64_t rule : fingerprints) has_changed |= starts.try_emplace(rule, checkpoint_.published.text()).second;
  // Under other rules, a transaction that came again could make messages.
  if (has_changed) checkpoint_.log.silent = checkpoint_.log.untouched = {};
  checkpoint_.tables = std::move(tables);
  checkpoint_.empty_branches = std::move(empty_branches);
  attachment_is_stale_ = unsealed_ = true;
}

void Progress::adopt_backfills(Backfills backfills) {
  ASSERT_HOLDS(!read_);
  std::erase_if(checkpoint_.scans, [&](const ScanRecord& scan) {
    const auto backfill = std::ranges::find(backfills.list, scan.backfill, &Backfill::id);
    return !scan.backfill.empty() && (backfill == backfills.list.end() || backfill->state != Backfill::State::running);
  });
  checkpoint_.backfills = std::move(backfills);
  attachment_is_stale_ = unsealed_ = true;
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
  if (checkpoint_.last_fault) checkpoint_.last_fault->is_past = true;
  // Reading on brings the later steps again.
  std::ranges::move(history_.rewind(resume), std::back_inserter(later_schemas_));
  encoded_history_.reset();
  attachment_is_stale_ = true;
  return read_.emplace(resume.gtids() != nullptr ? binlog::Position(server_uuid, *resume.gtids()) : resume);
}

void Progress::pass_transaction(const binlog::Commit& commit, std::shared_ptr<const binlog::Position> oldest_prepare,
                                Impact impact) {
  ASSERT_HOLDS(read_ && !read_->covers(commit));
  read_->advance(commit);
  oldest_prepare_ = std::move(oldest_prepare);
  if (!checkpoint_.partial.empty() && checkpoint_.partial.erase(commit.name()) > 0) impact = Impact::messages;
  if (!checkpoint_.unfollowed.empty() && checkpoint_.unfollowed.erase(commit.name()) > 0)
    attachment_is_stale_ = unsealed_ = true;
  if (!checkpoint_.published.covers(commit)) note_published(commit, read_->server_uuid(), impact);
}

void Progress::note_published(const binlog::Commit& commit, const std::string& server_uuid, Impact impact) {
  LogRecord& log = checkpoint_.log;
  (log.last ? *log.last : log.last.emplace()).set(commit, server_uuid);
  if (impact == Impact::messages) log.last_sent = log.last;
  if (!commit.gtid || checkpoint_.published.gtids() == nullptr) return;
  if (impact == Impact::messages) {
    // A server that has this transaction has the earlier ones of its source too.
    log.silent.remove(commit.gtid->source);
    log.untouched.remove(commit.gtid->source);
    return;
  }
  log.silent.add(*commit.gtid);
  // Only the latest run is kept, so that the set stays small.
  impact == Impact::none ? log.untouched.add(*commit.gtid) : log.untouched.remove(commit.gtid->source);
}

void Progress::pass_branches(const std::string& decided, binlog::EmptyBranches prepared) {
  checkpoint_.empty_branches.erase(decided);
  if (checkpoint_.empty_branches.size() < kMostEmptyBranches) checkpoint_.empty_branches.merge(prepared);
}

void Progress::update_tables(const TableUpdate& update) {
  if (update.empty()) return;
  update.apply_to(checkpoint_.tables);
  attachment_is_stale_ = unsealed_ = true;
}

void Progress::pass_part(const binlog::Commit& commit, const RowCounts& done) {
  ASSERT_HOLDS(read_ && !read_->covers(commit) && !checkpoint_.published.covers(commit));
  // After a restore, another transaction can have this one's name, and must not take over its counts.
  checkpoint_.log.last_sent.emplace().set(commit, read_->server_uuid());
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
  attachment_is_stale_ |= (update.ends_epochs && !scan.epochs.empty()) || update.first_epoch;
  update.apply_to(scan);
  journal_.emplace(update.scan, update.table);
  unsealed_ = unsealed_work_ = true;
}

void Progress::note_dead_letter(DeadLetterRecord letter) {
  auto& [latest, forgotten] = checkpoint_.dead_letters;
  latest.push_back(std::move(letter));
  if (latest.size() > kMostDeadLetters) {
    const DeadLetterRecord& oldest = latest.front();
    if (oldest.is_refusal && !oldest.transaction.empty()) forgotten = std::max(forgotten, oldest.time);
    latest.erase(latest.begin());
  }
  attachment_is_stale_ = unsealed_ = true;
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
  if (!checkpoint_.has_epochs()) {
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
