#include "connector/queue/attempt.h"

#include <fmt/core.h>

namespace connector {

void wait_until_readable(binlog::Gate& gate, binlog::GateTarget target, const base::Clock& clock, Status& status,
                         Status::Holds holds) {
  const auto waiting = status.blocked("the source to make rows readable", holds);
  gate.open(std::move(target));
  while (const auto hold = gate.wait(clock.now() + std::chrono::seconds(1))) {
    waiting.say(fmt::format("{} to make rows readable: {}", hold->server, hold->reason));
  }
}

}  // namespace connector
