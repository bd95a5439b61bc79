#pragma once

#include <functional>
#include <optional>
#include <string>

#include "binlog/gate/target.h"

namespace binlog {

// Waits until transactions can be read on some servers. The application never waits for it.
// One thread at a time.
class Gate {
 public:
  struct Hold {
    std::string server;  // host:port
    std::string reason;
  };
  using Duration = std::chrono::steady_clock::duration;

  virtual ~Gate() = default;

  // Starts on a target, in place of the last.
  virtual void open(GateTarget target) = 0;
  // Nothing once the target is readable everywhere, or else what holds it at the deadline; then call `wait` again.
  // Throws Outage if the source is away, and Fault if no wait can tell.
  virtual std::optional<Hold> wait(std::chrono::steady_clock::time_point deadline) = 0;
  // After a Hold: no target waits for the holding server, until that server has the current target.
  virtual void excuse_holder() = 0;

  // Tells how long each server has been waited for since the last call.
  virtual void take_times(const std::function<void(const std::string& server, Duration)>& visit) = 0;
};

}  // namespace binlog
