#include "connector/monitor/status.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>

#include "connector/config/config.h"

namespace connector {
namespace {

using namespace std::chrono_literals;

constexpr auto kLogInterval = 10s;

void log_wait(const std::string& reason, std::chrono::nanoseconds lasted, bool is_usual = false) {
  spdlog::log(is_usual ? spdlog::level::info : spdlog::level::warn, "waiting for {}{}", reason,
              lasted < 5s ? "" : fmt::format(" ({} s so far)", lasted / 1s));
}

}  // namespace

void Status::flowing(Part part) {
  const std::scoped_lock lock(mutex_);
  waits_.erase(part);
}

void Status::tick() {
  for (const auto& [reason, since, holds] : blocked_calls_.list()) {
    const auto lasted = clock_.now() - since;
    // After 2 s, and then once in each interval.
    if (holds != Holds::nothing && lasted % kLogInterval / 1s == 2) log_wait(reason, lasted);
  }
  const double lag = report().lag_seconds();
  const std::scoped_lock lock(mutex_);
  history_.look(clock_.now(), clock_.wall(), messages_of_former_rules_ + report_.total_messages(), lag);
}

std::deque<History::Point> Status::history() const {
  const std::scoped_lock lock(mutex_);
  return history_.points();
}

void Status::adopt(std::shared_ptr<const Config> config) {
  const std::scoped_lock lock(mutex_);
  const std::vector<std::string> labels = rule_labels(*config);
  const std::vector<std::string> former = report_.config ? rule_labels(*report_.config) : labels;
  for (const auto& [rule, counts] : std::exchange(report_.rules, {})) {
    const auto label = std::ranges::find(labels, former.at(rule));
    if (label != labels.end()) {
      report_.rules[label - labels.begin()] = counts;
    } else {
      messages_of_former_rules_ += counts.messages;
    }
  }
  report_.config = std::move(config);
}

void Status::standing_by(const std::string& reason) {
  std::unique_lock lock(mutex_);
  waits_.clear();
  report_.unsent_since.reset();
  report_.resume_time.reset();
  if (std::exchange(report_.role, StatusReport::Role::standby) == StatusReport::Role::standby) return;
  lock.unlock();
  spdlog::info("standing by: {}", reason);
}

void Status::streaming() {
  const std::scoped_lock lock(mutex_);
  if (const auto wait = waits_.find(Part::stream); wait != waits_.end() && wait->second.outage) {
    if (!outages_ended_ || wait->second.since - *outages_ended_ > StatusReport::kTolerableWait)
      outages_began_ = wait->second.since;
    outages_ended_ = clock_.now();
  }
  waits_.clear();
  report_.role = StatusReport::Role::active;
}

StatusReport Status::report() const {
  const std::scoped_lock lock(mutex_);
  StatusReport report = report_;
  report.taken_at = clock_.wall();
  report.queue_bytes = queue_bytes_.load(std::memory_order_relaxed);
  const base::Time now = clock_.now();
  for (const auto& [part, wait] : waits_) {
    report.waits.push_back(
        {wait.reason, now - wait.since, part == Part::stream ? Holds::stream : Holds::aside, wait.outage});
  }
  for (const auto& [reason, since, holds] : blocked_calls_.list()) {
    // A call that hangs again after each restart is one long wait, though each try ends as an outage.
    const bool goes_on = holds == Holds::stream && outages_ended_ && since - *outages_ended_ < 2s;
    if (now - since >= 1s) report.waits.push_back({reason, now - (goes_on ? outages_began_ : since), holds});
  }
  return report;
}

void Status::note_wait(Part part, const std::string& reason, bool outage) {
  std::unique_lock lock(mutex_);
  const base::Time now = clock_.now();
  const base::Time since = waits_.try_emplace(part, Wait{.since = now}).first->second.since;
  waits_[part] = {reason, since, outage};

  // The start of a reason says what is awaited; the rest changes with each batch. In an outage the rest is the server's
  // words, which are news unless only a number differs.
  Logged line{outage ? reason : reason.substr(0, reason.find(": ")), now};
  if (outage) std::erase_if(line.subject, [](char c) { return c >= '0' && c <= '9'; });
  if (line.subject == logged_[part].subject && now - logged_[part].at < kLogInterval) return;
  logged_[part] = line;
  // Kafka takes some seconds to grant a lease that nobody holds.
  const bool is_usual = !outage && report_.role == StatusReport::Role::starting && now - since < kLogInterval;
  lock.unlock();
  log_wait(reason, now - since, is_usual);
}

}  // namespace connector
