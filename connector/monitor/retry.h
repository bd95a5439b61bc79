#pragma once

#include <algorithm>
#include <chrono>

#include "base/shutdown.h"
#include "binlog/wire/malformed.h"
#include "connector/monitor/status.h"
#include "sinks/error.h"

namespace connector {

// Calls `attempt` until it ends in anything but an outage, or there is a stop. Returns false on a stop.
template <typename Attempt>
bool outlast_outages(Status& status, Status::Part part, const std::stop_token& stop, const Attempt& attempt) {
  using namespace std::chrono_literals;
  constexpr std::chrono::milliseconds kFirstDelay = 100ms;
  constexpr std::chrono::milliseconds kLongestDelay = 2s;
  for (auto delay = kFirstDelay;; delay = std::min(2 * delay, kLongestDelay)) {
    const auto began = std::chrono::steady_clock::now();
    std::string reason;
    try {
      attempt();
      return true;
    } catch (const base::Outage& outage) {
      reason = outage.what();
    }
    if (stop.stop_requested()) return false;
    status.interrupted(part, reason);
    if (std::chrono::steady_clock::now() - began > kLongestDelay) delay = kFirstDelay;
    if (!base::pause(stop, delay)) return false;
  }
}

}  // namespace connector
