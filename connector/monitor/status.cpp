#include "connector/monitor/status.h"

#include <spdlog/spdlog.h>

#include <utility>

namespace connector {
namespace {

using namespace std::chrono_literals;

constexpr auto kLogInterval = 10s;

void log_wait(const std::string& reason, std::chrono::nanoseconds lasted) {
  spdlog::warn("waiting for {}{}", reason, lasted < 5s ? "" : fmt::format(" ({} s so far)", lasted / 1s));
}

}  // namespace

void Status::flowing(Part part) {
  const std::scoped_lock lock(mutex_);
  waits_.erase(part);
}

void Status::log_blocked_calls() const {
  for (const auto& [reason, since, holds] : blocked_calls_.list()) {
    const auto lasted = clock_.now() - since;
    if (holds != Holds::nothing && lasted % kLogInterval / 1s == 2) log_wait(reason, lasted);
  }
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
    if (now - since >= 1s) report.waits.push_back({reason, now - since, holds});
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
  lock.unlock();
  log_wait(reason, now - since);
}

}  // namespace connector
