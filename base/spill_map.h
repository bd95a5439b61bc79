#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "base/hash.h"
#include "base/spool.h"

namespace base {

// A map from hashes to numbers, in bounded memory: past some 80,000 keys it lives in a spill file, at up to 100 bytes a
// key. One thread. Calls throw what a Spool throws.
class SpillMap {
 public:
  explicit SpillMap(const std::filesystem::path& spill_directory);

  std::optional<uint64_t> find(const Hash& key);
  // `value` must be below UINT64_MAX. Straight after a `find` of the same key, there is no second search.
  void set(const Hash& key, uint64_t value);
  void clear();

 private:
  struct Slot {
    Hash key;
    uint64_t stored = 0;  // the value plus one; 0 if the slot is free
  };

  uint64_t bucket_of(const Hash& key) const;
  void grow();

  // Buckets of slots, each filled from its start. When one is full, all are split in two.
  Spool buckets_;
  Spool spare_;
  int bits_ = 0;
  uint64_t multiplier_;  // random, so that no choice of keys can crowd one bucket
  std::string buffer_;
  // The last key looked for, and where it is or would go.
  std::optional<Hash> last_key_;
  std::optional<uint64_t> last_offset_;
};

}  // namespace base
