#include "connector/pipeline/publisher.h"

#include <spdlog/spdlog.h>

namespace connector {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// The checkpoint must keep up with quiet stretches of the log too, or they could be purged from under it.
constexpr auto kQuietInterval = 10s;
constexpr auto kTick = 1s;

}  // namespace

void Publisher::run(Handoff& handoff) {
  Parcel parcel;
  auto stored_at = Clock::now();
  for (bool more = true; more;) {
    more = handoff.take(parcel, std::min(Clock::now() + kTick, stored_at + kQuietInterval));
    store_.verify_lease();
    const sinks::Batch& messages = parcel.output.messages;
    if (gate_ != nullptr) pass_gate(std::move(parcel.claim));

    const bool scans_moved = parcel.progress.scans != store_.ledger().checkpoint().scans;
    const bool due = !messages.empty() || !more || scans_moved || Clock::now() - stored_at >= kQuietInterval;
    store_.publish(messages, checkpoint_after(parcel.progress), std::move(parcel.steps), due);
    if (due) stored_at = Clock::now();
    status_.flowing();
  }
}

void Publisher::pass_gate(binlog::Claim claim) {
  const auto give_up = config_.gate_timeout ? Clock::now() + *config_.gate_timeout : Clock::time_point::max();
  gate_->open(std::move(claim));
  while (const auto hold = gate_->wait(std::min(Clock::now() + kTick, give_up))) {
    if (Clock::now() >= give_up) {
      spdlog::warn("gate_timeout has passed, so messages leave before they are readable on {}", hold->server);
      return;
    }
    if (shutdown_.wind_down.stop_requested()) throw binlog::Outage("stopping");
    store_.verify_lease();
    status_.waiting(fmt::format("{} to make messages readable: {}", hold->server, hold->reason));
  }
}

Checkpoint Publisher::checkpoint_after(const Progress& progress) const {
  Checkpoint next = store_.ledger().checkpoint();
  next.published.advance(progress.read);
  next.resume = progress.resume();
  next.scans = progress.scans;
  next.partial = progress.partial;
  return next;
}

}  // namespace connector
