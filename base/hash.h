#pragma once

#include <compare>
#include <cstdint>
#include <string_view>

namespace base {

struct Hash {
  uint64_t low = 0;
  uint64_t high = 0;

  auto operator<=>(const Hash&) const = default;
};

// XXH3 at 128 bits. Message ids are made from it, so its values must never change.
Hash hash_bytes(std::string_view bytes);

}  // namespace base
