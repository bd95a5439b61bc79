#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

#include "base/hash.h"

namespace base {

// Tells which keys were noted more than once, in at most 16 MiB. It never misses one, but it takes some single keys for
// repeated ones: under 1% of five million. It is two blocked Bloom filters.
class DuplicateKeyFilter {
 public:
  void reset(uint64_t expected_keys) { blocks_.assign(std::bit_ceil(std::min(expected_keys, kMostBlocks)), {}); }

  // Returns whether the key may have been noted before.
  bool note(const Hash& key) {
    Block& block = blocks_[key.low & (blocks_.size() - 1)];
    const uint64_t bits = bits_of(key);
    const bool seen = (block.once & bits) == bits;
    (seen ? block.again : block.once) |= bits;
    return seen;
  }

  bool may_repeat(const Hash& key) const {
    const uint64_t bits = bits_of(key);
    return (blocks_[key.low & (blocks_.size() - 1)].again & bits) == bits;
  }

 private:
  static constexpr uint64_t kMostBlocks = uint64_t{1} << 20;

  struct Block {
    uint64_t once = 0;
    uint64_t again = 0;
  };

  static uint64_t bits_of(const Hash& key) {
    uint64_t bits = 0;
    for (int shift = 0; shift < 36; shift += 6) bits |= uint64_t{1} << ((key.high >> shift) & 63);
    return bits;
  }

  std::vector<Block> blocks_;
};

}  // namespace base
