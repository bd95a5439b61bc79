#include "base/interrupt.h"

#include <spdlog/spdlog.h>

#include <atomic>
#include <csignal>
#include <cstdlib>

#include "base/words.h"

namespace base {

void pass_step(std::string_view step) {
  static const char* const setting = std::getenv("AFTERCOMMIT_INTERRUPT");
  if (setting == nullptr) return;
  static const std::vector<std::string_view> parts = split(setting, ':');
  static std::atomic<uint64_t> passes = 0;
  if (parts.size() != 3 || parts[1] != step || std::to_string(++passes) != parts[2]) return;
  spdlog::warn("interrupted at {}", step);
  std::raise(parts[0] == "stop" ? SIGSTOP : SIGKILL);
}

}  // namespace base
