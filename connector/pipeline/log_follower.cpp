#include "connector/pipeline/log_follower.h"

#include <fmt/format.h>

#include <algorithm>

namespace connector {

LogFollower::LogFollower(binlog::Source& source, binlog::Stream& stream, RuleSet& rules, SourceRows& source_rows,
                         binlog::LastCommitByThread& writers, BatchQueue& handoff, const Checkpoint& start)
    : source_(source),
      stream_(stream),
      rules_(rules),
      source_rows_(source_rows),
      writers_(writers),
      handoff_(handoff),
      source_id_(source.settings().server_id()),
      partial_at_start_(start.partial) {}

void LogFollower::run(const std::optional<StopPosition>& limit, Snapshot& backfill,
                      const std::atomic<bool>& resending) {
  for (;;) {
    if (backfill.advance()) continue;
    // Scans and resends have to follow the log to its end, wherever the limit is.
    const bool limited = limit && backfill.done() && !resending;
    if (limited && limit->reached(stream_)) return;
    const binlog::Transaction* transaction = stream_.next();
    if (transaction == nullptr) {
      hand_off_quiet();
      continue;
    }
    if (limited && limit->lies_before(transaction->commit)) return;
    backfill.observe(*transaction);
    process(*transaction);
    stream_.pass();
  }
}

void LogFollower::hand_off_quiet() {
  handoff_.put(source_.stop(), [&](PendingBatch& parcel) {
    Progress& progress = parcel.progress;
    progress.read.advance(progress.here = stream_.here());
    progress.idle = stream_.idle();
    if (progress.idle) progress.time = wall_clock();
  });
}

void LogFollower::process(const binlog::Transaction& transaction) {
  const binlog::Commit& commit = transaction.commit;
  if (!commit.gtid && commit.server_id == source_id_) writers_.note(commit);
  if (!transaction.ddl.empty()) source_rows_.forget_tables();
  if (!transaction.rows.empty() || !transaction.truncated.empty()) render(transaction);
  handoff_.put(source_.stop(), [&](PendingBatch& parcel) {
    move_output(commit, parcel);
    std::ranges::move(stream_.definitions().take_steps(), std::back_inserter(parcel.steps));
    Progress& progress = parcel.progress;
    progress.read.advance(commit);
    progress.here = stream_.here();
    progress.time = commit.time();
    progress.idle = false;
    progress.oldest_prepare = stream_.oldest_prepare();
    progress.open_branches = stream_.open_prepares();
    if (!progress.partial.empty()) progress.partial.erase(commit.name());
  });
}

void LogFollower::render(const binlog::Transaction& transaction) {
  if (stream_.is_repeat() && !rules_.looks_at_repeats()) return;
  try {
    rules_.render(transaction, stream_.position(), rows_done(transaction), output_,
                  [&](const RowCounts& done) { hand_off_part(transaction.commit, done); });
  } catch (const base::Fault& fault) {
    if (!stream_.is_repeat()) throw fault.in_transaction(transaction.commit.description());
  }
}

RowCounts LogFollower::rows_done(const binlog::Transaction& transaction) const {
  RowCounts done;
  if (stream_.is_repeat()) {
    for (const auto& table : transaction.rows.tables()) done[table.definition->name] = UINT64_MAX;
  } else if (!partial_at_start_.empty()) {
    const auto found = partial_at_start_.find(transaction.commit.name());
    if (found != partial_at_start_.end()) done = found->second;
  }
  return done;
}

void LogFollower::hand_off_part(const binlog::Commit& commit, const RowCounts& done) {
  handoff_.put(source_.stop(), [&](PendingBatch& parcel) {
    move_output(commit, parcel);
    // A restart passes over some rows again before it gets as far as it was.
    RowCounts& counts = parcel.progress.partial[commit.name()];
    for (const auto& [table, count] : done) counts[table] = std::max(counts[table], count);
  });
}

void LogFollower::move_output(const binlog::Commit& commit, PendingBatch& parcel) {
  if (output_.messages.empty()) return;
  parcel.claim.add(commit, source_id_);
  if (!parcel.oldest_commit) parcel.oldest_commit = commit.time();
  parcel.output.take_from(output_);
}

}  // namespace connector
