#include "connector/monitor/history.h"

#include <algorithm>
#include <utility>

namespace connector {

void History::look(base::Time now, base::Instant time, uint64_t messages, double lag) {
  const std::optional<Count> before = std::exchange(last_, Count{now, messages});
  if (!before || now == before->at) return;
  if (points_.empty() || before->at - step_start_.at >= kStep) {
    step_start_ = *before;
    points_.emplace_back();
  }
  const double rate = static_cast<double>(messages - step_start_.messages) / base::in_seconds(now - step_start_.at);
  points_.back() = {time, rate, std::max(points_.back().lag, lag)};
  if (std::ssize(points_) > kLength / kStep) points_.pop_front();
}

}  // namespace connector
