#include "sinks/kafka/transaction_timeout.h"

#include <algorithm>
#include <array>

namespace sinks::kafka {
namespace {

using namespace std::chrono_literals;

// The last is the most that a broker allows by default.
constexpr std::array<std::chrono::seconds, 4> kSteps{10s, 60s, 240s, 900s};
constexpr auto kMemory = 60s;

}  // namespace

std::chrono::seconds TransactionTimeout::value() const { return kSteps.at(step_); }

void TransactionTimeout::note(Time begun, Time ended, bool committed) {
  const auto lasted = ended - begun;
  // librdkafka gives up a little before the broker does.
  const bool timed_out = !committed && lasted >= value() - 1s;
  if (timed_out && slow_at_ && begun - *slow_at_ < kMemory) step_ = std::min(step_ + 1, kSteps.size() - 1);
  if (lasted >= kSteps.front() / 2) slow_at_ = ended;
}

bool TransactionTimeout::shorten(Time now) {
  if (step_ == 0 || now - *slow_at_ < kMemory) return false;
  step_ = 0;
  slow_at_ = now;  // so that one timeout is enough to go back
  return true;
}

}  // namespace sinks::kafka
