#include "tests/support/wait.h"

#include <algorithm>
#include <stdexcept>
#include <string>
#include <thread>

namespace support {

bool within(std::chrono::milliseconds limit, const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + limit;
  for (auto pause = 1ms; !condition(); pause = std::min(pause * 2, 50ms)) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(pause);
  }
  return true;
}

void eventually(std::string_view what, const std::function<bool()>& condition, std::chrono::milliseconds limit) {
  if (!within(limit, condition)) throw std::runtime_error("timed out waiting for " + std::string(what));
}

}  // namespace support
