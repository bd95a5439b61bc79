#include "connector/cli/stored_state.h"

#include <spdlog/spdlog.h>

#include <utility>

#include "base/deadline.h"

namespace connector {

std::optional<sinks::State> peek_state(const sinks::Options& options, const std::stop_token& stop) {
  return sinks::make_sink(options)->peek(base::Deadline(stop).token());
}

std::optional<sinks::State> take_lease(sinks::Sink& sink, const sinks::Options& options, const std::stop_token& stop) {
  const base::Deadline deadline(stop, options.driver->lease_expiry);
  sinks::Waiting last;
  const sinks::WaitObserver observer = [&](const sinks::Waiting& now) {
    if (std::exchange(last, now).reason != now.reason) spdlog::info("waiting for {}", now.reason);
  };
  try {
    sink.acquire(deadline.token(), observer);
    return sink.load(deadline.token(), observer);
  } catch (const base::Outage&) {
    if (!last.standby) throw;
    throw base::Fault(fmt::format("this needs the lease of the name {}, which a running instance holds", options.name),
                      "stop it and its standbys, run this command, and start them again");
  }
}

}  // namespace connector
