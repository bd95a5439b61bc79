#include "connector/reload/supervisor.h"

#include <spdlog/spdlog.h>

#include <utility>

#include "base/assert.h"

namespace connector {
namespace {

// A sink that holds a commit for this long may be waiting for the very thing that the new config changes.
constexpr std::chrono::seconds kLongestWindDown{10};

}  // namespace

Supervisor::Supervisor(std::shared_ptr<const Config> config, Job job, Servers servers, Committer& committer,
                       base::Scheduler& scheduler, Status& status, base::Shutdown shutdown)
    : config_(std::move(config)),
      job_(std::move(job)),
      servers_(std::move(servers)),
      committer_(committer),
      scheduler_(scheduler),
      status_(status),
      shutdown_(std::move(shutdown)),
      offered_(scheduler.make_condition()) {
  status_.adopt(config_);
}

bool Supervisor::run() {
  std::shared_ptr<const Config> fallback;
  for (bool has_streamed = false;; status_.adopt(config_)) {
    const std::stop_source wind_down;
    const std::stop_source abort;
    const std::stop_callback on_wind_down(shutdown_.wind_down, [&] { wind_down.request_stop(); });
    const std::stop_callback on_abort(shutdown_.abort, [&] { abort.request_stop(); });
    const base::Worker relief(scheduler_, [&](const std::stop_token& stop) { relieve(stop, wind_down, abort); });
    const std::shared_ptr<const Config> running = config_;
    Pipeline pipeline(*running, job_, servers_(*running), committer_, scheduler_, status_,
                      {wind_down.get_token(), abort.get_token()});
    try {
      if (pipeline.run()) return true;
    } catch (const base::Fault& fault) {
      if (!fallback || pipeline.has_streamed()) throw;
      refuse(fault);
      config_ = std::exchange(fallback, nullptr);
      job_.has_streamed = has_streamed;
      continue;
    }
    if (shutdown_.wind_down.stop_requested()) return false;
    has_streamed |= pipeline.has_streamed();
    if (has_streamed) job_.schema_dump.clear();
    if (!fallback || pipeline.has_streamed()) fallback = running;
    job_.has_streamed = false;
    const std::scoped_lock lock(mutex_);
    ASSERT_HOLDS(next_ != nullptr);
    config_ = std::exchange(next_, nullptr);
  }
}

void Supervisor::reload(std::shared_ptr<const Config> config) {
  status_.update([](StatusReport& report) { report.refused_reload.clear(); });
  const std::scoped_lock lock(mutex_);
  next_ = std::move(config);
  offered_->notify_all();
}

void Supervisor::refuse(const base::Fault& why) {
  spdlog::error("the new config is not taken, and the old one goes on: {}; fix: {}", why.what(), why.fix());
  status_.update([&](StatusReport& report) { report.refused_reload = why.what(); });
}

// Stops the running pipeline once there is a config for the next.
void Supervisor::relieve(const std::stop_token& stop, const std::stop_source& wind_down,
                         const std::stop_source& abort) {
  std::unique_lock lock(mutex_);
  if (!offered_->wait_until(lock, stop, base::Time::max(), [&] { return next_ != nullptr; })) return;
  lock.unlock();
  spdlog::info("taking up the new config");
  wind_down.request_stop();
  if (scheduler_.pause(stop, kLongestWindDown)) abort.request_stop();
}

}  // namespace connector
