#include "connector/pipeline/publish_metrics.h"

#include <algorithm>
#include <utility>

#include "connector/state/summary.h"

namespace connector {
namespace {

// Progress without messages is seen only this often.
constexpr double kQuietSeconds = 1;
constexpr std::chrono::milliseconds kSummaryInterval{500};

std::optional<base::Instant> oldest_commit(const PendingBatch& batch) {
  for (const Entry& entry : batch.entries) {
    if (entry.outcomes > 0 && entry.kind != Entry::Kind::selection) return entry.commit.time();
  }
  return std::nullopt;
}

}  // namespace

void PublishMetrics::taken(const PendingBatch& batch) {
  const auto oldest = uncommitted_.oldest_commit ? uncommitted_.oldest_commit : oldest_commit(batch);
  attempt_.status.update([&](StatusReport& report) { report.unsent_since = oldest; });
}

void PublishMetrics::sending(const PendingBatch& batch) {
  uncommitted_.rules.resize(attempt_.config.rules.size());
  for (const Outcome& outcome : batch.output.outcomes) {
    StatusReport::RuleCounts& counts = uncommitted_.rules[outcome.rule->index];
    (outcome.kind == Outcome::Kind::sent ? counts.messages : uncommitted_.dead_letters) += outcome.messages;
    if (outcome.cause == Cause::resend) ++counts.resends;
  }
  if (!uncommitted_.oldest_commit) uncommitted_.oldest_commit = oldest_commit(batch);
}

void PublishMetrics::reached(const Vitals& vitals, const Progress& progress) {
  const bool moved = vitals.time != std::exchange(last_time_, vitals.time) && vitals.time && !vitals.idle;
  const bool resume_is_held = !progress.checkpoint().resume.covers(progress.read());
  attempt_.status.update([&](StatusReport& report) {
    // With no messages, the lag is the age of the transactions that are being passed over.
    if (!uncommitted_.oldest_commit) {
      report.last_lag =
          moved ? std::max(base::in_seconds(attempt_.scheduler.wall() - *vitals.time) - kQuietSeconds, 0.0) : 0;
    }
    report.open_branches = vitals.open_branches;
    if (vitals.time && (!report.resume_time || !resume_is_held)) report.resume_time = vitals.time;
  });
}

void PublishMetrics::committed(const Checkpoint& checkpoint) {
  const Uncommitted sent = std::exchange(uncommitted_, {});
  attempt_.status.flowing(Status::Part::stream);
  // There can be many thousands of tables to count.
  std::optional<StatusReport::Stored> stored;
  if (attempt_.scheduler.now() >= next_summary_) {
    stored = summarise(checkpoint);
    next_summary_ = attempt_.scheduler.now() + kSummaryInterval;
  }
  attempt_.status.update([&](StatusReport& report) {
    if (stored) report.stored = std::move(*stored);
    report.published = checkpoint.published.text();
    report.resume = checkpoint.resume.text();
    report.pending_marks = checkpoint.marks.rows();
    for (size_t rule = 0; rule < sent.rules.size(); ++rule) {
      report.rules[rule].messages += sent.rules[rule].messages;
      if (sent.rules[rule].messages > 0) report.rules[rule].last_message = attempt_.scheduler.wall();
      report.rules[rule].resends += sent.rules[rule].resends;
    }
    report.dead_letters += sent.dead_letters;
    report.unsent_since.reset();
    if (sent.oldest_commit) report.observe_lag(base::in_seconds(attempt_.scheduler.wall() - *sent.oldest_commit));
  });
}

}  // namespace connector
