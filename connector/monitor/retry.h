#pragma once

#include <algorithm>
#include <chrono>

#include "base/error.h"
#include "base/scheduler.h"
#include "connector/monitor/status.h"

namespace connector {

// Calls `attempt` until it ends in anything but an outage, or there is a stop. Returns false on a stop.
template <typename Attempt>
bool outlast_outages(base::Scheduler& scheduler, Status& status, Status::Part part, const std::stop_token& stop,
                     const Attempt& attempt) {
  using namespace std::chrono_literals;
  constexpr std::chrono::milliseconds kFirstDelay = 100ms;
  constexpr std::chrono::milliseconds kLongestDelay = 2s;
  for (auto delay = kFirstDelay;; delay = std::min(2 * delay, kLongestDelay)) {
    const base::Time began = scheduler.now();
    try {
      attempt();
      return true;
    } catch (const base::Outage& outage) {
      if (stop.stop_requested()) return false;
      status.interrupted(part, outage.what());
    }
    if (scheduler.now() - began > kLongestDelay) delay = kFirstDelay;
    if (!scheduler.pause(stop, delay)) return false;
  }
}

}  // namespace connector
