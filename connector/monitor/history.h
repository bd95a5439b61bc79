#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <optional>

#include "base/clock.h"

namespace connector {

// The rate and the lag of the last hour. One thread at a time.
class History {
 public:
  static constexpr std::chrono::seconds kStep{5};
  static constexpr std::chrono::seconds kLength{3600};

  struct Point {
    base::Instant time;  // of the step's last look
    double rate = 0;     // messages a second
    double lag = 0;      // the highest, in seconds
  };

  // Call it about every second. `messages` is a running total, which never falls.
  void look(base::Time now, base::Instant time, uint64_t messages, double lag);
  // Oldest first. The last is of a step that is still going on.
  const std::deque<Point>& points() const { return points_; }

 private:
  struct Count {
    base::Time at;
    uint64_t messages = 0;
  };

  std::deque<Point> points_;
  Count step_start_;
  std::optional<Count> last_;
};

}  // namespace connector
