#include "connector/pipeline/publisher.h"

#include <spdlog/spdlog.h>

#include "connector/writeback/writer.h"

namespace connector {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// The checkpoint must keep up with quiet stretches of the log too, or they could be purged from under it.
constexpr auto kQuietInterval = 10s;
constexpr auto kTick = 1s;

}  // namespace

void Publisher::run(Handoff& handoff, const std::function<void(const Progress&)>& published) {
  Parcel parcel;
  auto stored_at = Clock::now();
  for (bool more = true; more;) {
    if (marker_ != nullptr) wait_for_marker();
    more = handoff.take(parcel, std::min(Clock::now() + kTick, stored_at + kQuietInterval));
    store_.verify_lease();
    status_.update([&](Figures& figures) { figures.unsent_since = parcel.oldest_commit; });
    if (gate_ != nullptr) pass_gate(parcel);

    Checkpoint next = checkpoint_after(parcel);
    const Checkpoint& last = store_.ledger().checkpoint();
    const bool due = !parcel.output.messages.empty() || !more || next.scans != last.scans || next.marks != last.marks ||
                     Clock::now() - stored_at >= kQuietInterval;
    store_.publish(parcel.output.messages, std::move(next), std::move(parcel.steps), due);
    if (due) stored_at = Clock::now();
    if (marker_ != nullptr) marker_->add(parcel.number, parcel.output.marks);
    record(parcel);
    published(parcel.progress);
  }
  if (marker_ != nullptr) finish_marks(parcel, !handoff.failed());
}

void Publisher::pass_gate(Parcel& parcel) {
  // Selected rows were read on the source, so only readers can lack them.
  if (parcel.has_selected_rows && !config_.readers.empty())
    parcel.claim.add(gate_->replicated_part(parcel.progress.read));
  const auto give_up = config_.gate_timeout ? Clock::now() + *config_.gate_timeout : Clock::time_point::max();
  gate_->open(std::move(parcel.claim));
  for (;;) {
    const auto hold = gate_->wait(std::min(Clock::now() + kTick, give_up));
    status_.update([&](Figures& figures) {
      gate_->take_times(
          [&](const std::string& server, auto time) { figures.gate_seconds[server] += in_seconds(time); });
    });
    if (!hold) return;
    if (Clock::now() >= give_up) {
      spdlog::warn("gate_timeout has passed, so messages leave before they are readable on {}", hold->server);
      return;
    }
    keep_waiting(fmt::format("{} to make messages readable: {}", hold->server, hold->reason));
  }
}

void Publisher::wait_for_marker() {
  while (!marker_->wait_for_room(Clock::now() + kTick)) {
    keep_waiting(fmt::format("{} to mark the rows that were sent", writer_endpoint(config_).label()));
  }
}

// Marks that are not made now stay in the checkpoint.
void Publisher::finish_marks(const Parcel& last, bool job_is_done) {
  while (!marker_->wait_until_settled(last.number, Clock::now() + kTick) && job_is_done) {
    keep_waiting(fmt::format("{} to mark the rows that were sent", writer_endpoint(config_).label()));
  }
  store_.publish({}, checkpoint_after(last), {}, true);
}

Checkpoint Publisher::checkpoint_after(const Parcel& parcel) const {
  const Progress& progress = parcel.progress;
  Checkpoint next{store_.ledger().checkpoint().published, progress.resume(), progress.partial, progress.scans};
  next.published.advance(progress.read);
  if (marker_ == nullptr) return next;
  next.marks = marker_->pending();
  for (const MarkGroup& group : parcel.output.marks.groups()) next.marks.add(group);
  return next;
}

void Publisher::record(const Parcel& parcel) {
  const Checkpoint& checkpoint = store_.ledger().checkpoint();
  const Progress& progress = parcel.progress;
  status_.update([&](Figures& figures) {
    figures.waits.erase(Figures::Part::stream);
    figures.published = checkpoint.published.text();
    figures.resume = checkpoint.resume.text();
    const std::vector<uint64_t>& counts = parcel.output.tally.counts;
    for (size_t rule = 0; rule < counts.size(); ++rule) figures.rules[rule].messages += counts[rule];
    figures.dead_letters += parcel.output.dead_letters;
    figures.unsent_since.reset();
    if (parcel.oldest_commit) {
      last_time_ = progress.time;
      figures.observe_lag(in_seconds(wall_clock() - *parcel.oldest_commit));
    } else {
      // With no messages, it is how old the transactions are that are being passed over.
      const bool moved = progress.time && !progress.idle && progress.time != std::exchange(last_time_, progress.time);
      figures.last_lag = moved ? std::max(in_seconds(wall_clock() - *progress.time) - in_seconds(kTick), 0.0) : 0;
    }
    figures.open_branches = progress.open_branches;
    figures.pending_marks = checkpoint.marks.rows();
    if (progress.time && (!figures.resume_time || &progress.resume() == &progress.read))
      figures.resume_time = progress.time;
  });
}

void Publisher::keep_waiting(const std::string& reason) {
  if (shutdown_.wind_down.stop_requested()) throw binlog::Outage("stopping");
  store_.verify_lease();
  status_.waiting(Status::Part::stream, reason);
}

}  // namespace connector
