#pragma once

#include <cstdlib>
#include <string>

namespace support {

// How many seeds a random test runs: AFTERCOMMIT_SEEDS, or else `usual`.
inline size_t seed_count(size_t usual) {
  const char* wanted = std::getenv("AFTERCOMMIT_SEEDS");
  return wanted != nullptr ? std::stoul(wanted) : usual;
}

}  // namespace support
