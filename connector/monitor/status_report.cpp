#include "connector/monitor/status_report.h"

#include <algorithm>

namespace connector {

using base::in_seconds;
using Holds = base::BlockedCalls::Holds;

const char* StatusReport::state() const {
  if (std::ranges::any_of(waits, [](const Wait& wait) { return wait.holds != Holds::nothing; })) return "waiting";
  return role == Role::active ? "streaming" : role == Role::standby ? "standby" : "starting";
}

uint64_t StatusReport::total_messages() const {
  uint64_t total = 0;
  for (const auto& [rule, counts] : rules) total += counts.messages;
  return total;
}

void StatusReport::observe_lag(double seconds) {
  last_lag = std::max(seconds, 0.0);  // the server's clock may be ahead
  lag_sum += last_lag;
  ++lag_counts[std::ranges::lower_bound(kLagBounds, last_lag) - kLagBounds.begin()];
}

double StatusReport::lag_seconds() const {
  double lag = unsent_since ? std::max(last_lag, in_seconds(taken_at - *unsent_since)) : last_lag;
  // A transaction that has not even been read can be as late as the stream's wait is long.
  for (const Wait& wait : waits) lag = std::max(lag, wait.holds == Holds::stream ? in_seconds(wait.lasted) : 0);
  return lag;
}

std::optional<double> StatusReport::seconds_until_purge() const {
  if (!resume_time || retention.count() == 0) return std::nullopt;
  return in_seconds(*resume_time + retention - taken_at);
}

std::optional<std::string> StatusReport::trouble() const {
  for (const Wait& wait : waits) {
    if ((wait.outage && wait.holds == Holds::stream) ||
        (wait.holds != Holds::nothing && wait.lasted > kTolerableWait)) {
      return "waiting for " + wait.reason;
    }
  }
  return std::nullopt;
}

}  // namespace connector
