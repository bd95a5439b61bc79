#include "connector/pipeline/publish_metrics.h"

#include <algorithm>
#include <utility>

namespace connector {
namespace {

// Progress without messages is seen only this often.
constexpr double kQuietSeconds = 1;

}  // namespace

void PublishMetrics::taken(const PendingBatch& parcel) {
  const auto& oldest = uncommitted_.oldest_commit ? uncommitted_.oldest_commit : parcel.oldest_commit;
  status_.update([&](StatusReport& figures) { figures.unsent_since = oldest; });
}

void PublishMetrics::sending(const PendingBatch& parcel) {
  uncommitted_.tally.add(parcel.output.tally);
  uncommitted_.dead_letters += parcel.output.dead_letters;
  if (!uncommitted_.oldest_commit) uncommitted_.oldest_commit = parcel.oldest_commit;
}

void PublishMetrics::reached(const Progress& progress) {
  const bool moved = progress.time != std::exchange(last_time_, progress.time) && progress.time && !progress.idle;
  status_.update([&](StatusReport& figures) {
    // With no messages, it is how old the transactions are that are being passed over.
    if (!uncommitted_.oldest_commit) {
      figures.last_lag = moved ? std::max(in_seconds(wall_clock() - *progress.time) - kQuietSeconds, 0.0) : 0;
    }
    figures.open_branches = progress.open_branches;
    if (progress.time && (!figures.resume_time || &progress.resume() == &progress.read)) {
      figures.resume_time = progress.time;
    }
  });
}

void PublishMetrics::committed(const Checkpoint& checkpoint) {
  const Uncommitted sent = std::exchange(uncommitted_, {});
  status_.update([&](StatusReport& figures) {
    figures.waits.erase(StatusReport::Part::stream);
    figures.published = checkpoint.published.text();
    figures.resume = checkpoint.resume.text();
    figures.pending_marks = checkpoint.marks.rows();
    const std::vector<uint64_t>& counts = sent.tally.counts;
    for (size_t rule = 0; rule < counts.size(); ++rule) figures.rules[rule].messages += counts[rule];
    figures.dead_letters += sent.dead_letters;
    figures.unsent_since.reset();
    if (sent.oldest_commit) figures.observe_lag(in_seconds(wall_clock() - *sent.oldest_commit));
  });
}

}  // namespace connector
