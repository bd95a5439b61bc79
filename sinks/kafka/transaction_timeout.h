#pragma once

#include <chrono>
#include <cstddef>
#include <optional>

namespace sinks::kafka {

// How long the broker is asked to leave a transaction open. A dead producer's transaction holds the topics'
// read_committed consumers for that long, and until the broker's next check, which by default is 10 s more at most. So
// it is short, and longer only while transactions need that.
class TransactionTimeout {
 public:
  using Time = std::chrono::steady_clock::time_point;

  std::chrono::seconds value() const;
  // Takes each transaction's end. One that times out may have met an outage, so it takes two to lengthen the timeout.
  void note(Time begun, Time ended, bool committed);
  // Goes back to the shortest, if no transaction has been slow for a while. Returns whether that is a change.
  bool shorten(Time now);

 private:
  size_t step_ = 0;
  std::optional<Time> slow_at_;
};

}  // namespace sinks::kafka
