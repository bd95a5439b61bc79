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

// Nothing flows while Kafka commits, so in a flood one commit covers many parcels. A flood lasts while each parcel has
// this many bytes, and comes within that pause.
constexpr size_t kFloodBytes = size_t{1} << 20;
constexpr auto kFloodPause = 25ms;
constexpr auto kLongestStaging = 300ms;

}  // namespace

void Publisher::run(BatchQueue& handoff, const std::function<void(const Progress&)>& published) {
  PendingBatch parcel;
  for (bool more = true; more;) {
    if (marker_ != nullptr) wait_for_marker();
    more = store_.has_staged() ? handoff.take(parcel, kFloodBytes, Clock::now() + kFloodPause)
                               : handoff.take(parcel, 1, std::min(Clock::now() + kTick, stored_at_ + kQuietInterval));
    store_.verify_lease();
    recorder_.taken(parcel);
    if (gate_ != nullptr) pass_gate(parcel);
    publish(parcel, more);
    if (store_.has_staged()) continue;
    if (marker_ != nullptr) marker_->add(parcel.number, parcel.output.marks);
    recorder_.reached(parcel.progress);
    recorder_.committed(store_.ledger().checkpoint());
    published(parcel.progress);
  }
  if (marker_ != nullptr) finish_marks(parcel, !handoff.failed());
}

void Publisher::publish(PendingBatch& parcel, bool more) {
  Output& output = parcel.output;
  recorder_.sending(parcel);
  if (!store_.has_staged()) staging_since_ = Clock::now();
  const bool flood = more && !parcel.urgent && output.marks.empty() && output.bytes() >= kFloodBytes &&
                     output.bytes() <= BatchQueue::kOutsize && Clock::now() - staging_since_ < kLongestStaging;
  Checkpoint next = checkpoint_after(parcel);
  const Checkpoint& last = store_.ledger().checkpoint();
  const bool due = !output.messages.empty() || !more || next.scans != last.scans || next.marks != last.marks ||
                   Clock::now() - stored_at_ >= kQuietInterval;
  using enum Committer::Storing;
  store_.publish(output.messages, std::move(next), std::move(parcel.steps),
                 flood ? after_more
                 : due ? now
                       : with_messages);
  if (due) stored_at_ = Clock::now();
}

void Publisher::pass_gate(PendingBatch& parcel) {
  // Selected rows were read on the source, so only readers can lack them.
  if (parcel.has_selected_rows && !config_.readers.empty())
    parcel.claim.add(gate_->replicated_part(parcel.progress.read));
  const auto give_up = config_.gate_timeout ? Clock::now() + *config_.gate_timeout : Clock::time_point::max();
  gate_->open(std::move(parcel.claim));
  // What is staged is readable, and its open transaction holds up the topic's consumers.
  if (store_.has_staged() && gate_->wait(Clock::now() + kFloodPause)) {
    store_.store(store_.ledger().checkpoint());
    recorder_.committed(store_.ledger().checkpoint());
    recorder_.taken(parcel);
  }
  for (;;) {
    const auto hold = gate_->wait(std::min(Clock::now() + kTick, give_up));
    status_.update([&](StatusReport& figures) {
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
void Publisher::finish_marks(const PendingBatch& last, bool job_is_done) {
  while (!marker_->wait_until_settled(last.number, Clock::now() + kTick) && job_is_done) {
    keep_waiting(fmt::format("{} to mark the rows that were sent", writer_endpoint(config_).label()));
  }
  store_.store(checkpoint_after(last));
}

Checkpoint Publisher::checkpoint_after(const PendingBatch& parcel) const {
  const Progress& progress = parcel.progress;
  Checkpoint next{store_.ledger().checkpoint().published, progress.resume(), progress.partial, progress.scans};
  next.published.advance(progress.read);
  if (marker_ == nullptr) return next;
  next.marks = marker_->pending();
  for (const MarkGroup& group : parcel.output.marks.groups()) next.marks.add(group);
  return next;
}

void Publisher::keep_waiting(const std::string& reason) {
  if (shutdown_.wind_down.stop_requested()) throw base::Stopped();
  store_.verify_lease();
  status_.waiting(Status::Part::stream, reason);
}

}  // namespace connector
