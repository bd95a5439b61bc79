#include "connector/monitor/history.h"

#include <gtest/gtest.h>

namespace connector {
namespace {

using namespace std::chrono_literals;

TEST(History, KeepsAnHourOfRatesAndTheHighestLagOfEachStep) {
  History history;
  for (int second = 0; second <= 7200; ++second) {
    const uint64_t messages = second <= 5400 ? 10 * second : 54'000;
    history.look(base::Time(1s * second), base::Instant(1s * second), messages, second == 4002 ? 9 : 1);
  }
  ASSERT_EQ(history.points().size(), 720);
  int second = 3600;
  for (const auto& [time, rate, lag] : history.points()) {
    second += 5;
    EXPECT_EQ(std::tuple(time, rate, lag),
              std::tuple(base::Instant(1s * second), second <= 5400 ? 10.0 : 0.0, second == 4005 ? 9.0 : 1.0));
  }
}

}  // namespace
}  // namespace connector
