#pragma once

#include <algorithm>
#include <chrono>
#include <string_view>

#include "binlog/scan/selection.h"

namespace binlog {

// How many rows the next query looks at, so that it is short and small whatever a row costs.
class Pace {
 public:
  using Clock = std::chrono::steady_clock;

  static constexpr size_t kBytes = size_t{2} << 20;  // what it aims for
  static constexpr size_t kMostBytes = 3 * kBytes;

  explicit Pace(size_t first_rows = 64) : rows_(first_rows) {}

  size_t rows() const { return rows_; }
  // Longer than the wait for a lock, which has an error of its own. One row gets all the time there is.
  std::string_view time_limit() const { return rows_ == 1 ? kWithinPatience : "MAX_EXECUTION_TIME(1500)"; }

  // After a query that looked at `rows`.
  void adapt(size_t rows, size_t bytes, std::chrono::duration<double> taken) {
    const double factor = std::min({double{kGrowth}, double{kBytes} / static_cast<double>(bytes + 1),
                                    kSeconds / std::max(taken.count(), kSeconds / kGrowth)});
    // Rounding up lets one row grow to two.
    rows_ = std::clamp<size_t>(static_cast<size_t>((static_cast<double>(rows) * factor) + 0.25), 1, kMostRows);
  }

  // Whether `error` is a time-out that fewer rows may avoid.
  bool slow_down(const SqlError& error) {
    if (!error.timed_out() || rows_ == 1) return false;
    rows_ = std::max<size_t>(rows_ / kGrowth, 1);
    return true;
  }

 private:
  static constexpr size_t kMostRows = 16384;
  static constexpr size_t kGrowth = 8;
  static constexpr double kSeconds = 0.5;

  size_t rows_;
};

}  // namespace binlog
