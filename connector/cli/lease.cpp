#include "connector/cli/lease.h"

#include <spdlog/spdlog.h>

#include <utility>

#include "base/deadline.h"

namespace connector {

std::optional<sinks::State> take_lease(sinks::Sink& sink, const sinks::Options& options, const std::stop_token& stop) {
  using namespace std::chrono_literals;
  using Kind = sinks::Options::Kind;
  // A lock goes with its process, but a broker takes a while to notice.
  const base::Deadline deadline(stop, options.kind == Kind::kafka || options.kind == Kind::amqp ? 15s : 2s);
  std::string reason;
  try {
    return sink.acquire(deadline.token(), [&](const std::string& now) {
      if (std::exchange(reason, now) != now) spdlog::info("waiting for {}", now);
    });
  } catch (const base::Outage&) {
    if (!sinks::is_standby(reason)) throw;
    throw base::Fault(fmt::format("this needs the lease of the name {}, which a running instance holds", options.name),
                      "stop it and its standbys, run this command, and start them again");
  }
}

}  // namespace connector
