#include "connector/monitor/status_report.h"

#include <algorithm>

namespace connector {

const char* StatusReport::state() const {
  if (!waits.empty()) return "waiting";
  return role == Role::active ? "streaming" : role == Role::standby ? "standby" : "starting";
}

void StatusReport::observe_lag(double seconds) {
  last_lag = std::max(seconds, 0.0);  // the server's clock may be ahead
  lag_sum += last_lag;
  ++lag_counts[std::ranges::lower_bound(kLagBounds, last_lag) - kLagBounds.begin()];
}

double StatusReport::lag_seconds() const {
  return unsent_since ? std::max(last_lag, in_seconds(wall_clock() - *unsent_since)) : last_lag;
}

std::optional<double> StatusReport::seconds_until_purge() const {
  if (!resume_time || retention.count() == 0) return std::nullopt;
  return in_seconds(*resume_time + retention - wall_clock());
}

std::optional<std::string> StatusReport::trouble() const {
  for (const auto& [part, wait] : waits) {
    if ((wait.outage && part == Part::stream) || Clock::now() - wait.since > kTolerableWait) {
      return "waiting for " + wait.reason;
    }
  }
  return std::nullopt;
}

}  // namespace connector
