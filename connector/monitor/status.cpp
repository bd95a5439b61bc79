#include "connector/monitor/status.h"

#include <spdlog/spdlog.h>

#include <utility>

namespace connector {

using namespace std::chrono_literals;

void Status::standing_by(const std::string& reason) {
  std::unique_lock lock(mutex_);
  figures_.waits.clear();
  figures_.unsent_since.reset();
  figures_.resume_time.reset();
  if (std::exchange(figures_.role, StatusReport::Role::standby) == StatusReport::Role::standby) return;
  lock.unlock();
  spdlog::info("standing by: {}", reason);
}

void Status::flowing(Part part) {
  const std::scoped_lock lock(mutex_);
  figures_.waits.erase(part);
}

StatusReport Status::figures() const {
  const std::scoped_lock lock(mutex_);
  StatusReport figures = figures_;
  figures.queue_bytes = queue_bytes_.load(std::memory_order_relaxed);
  return figures;
}

void Status::report(Part part, const std::string& reason, bool outage) {
  std::unique_lock lock(mutex_);
  const auto now = StatusReport::Clock::now();
  const auto since = figures_.waits.try_emplace(part, StatusReport::Wait{.since = now}).first->second.since;
  figures_.waits[part] = {reason, since, outage};

  // The start of a reason says what is awaited; the rest changes with each batch.
  const Logged line{reason.substr(0, reason.find(": ")), now};
  if (line.subject == logged_[part].subject && now - logged_[part].at < 10s) return;
  logged_[part] = line;
  lock.unlock();
  spdlog::warn("waiting for {}{}", reason, now - since < 5s ? "" : fmt::format(" ({} s so far)", (now - since) / 1s));
}

}  // namespace connector
