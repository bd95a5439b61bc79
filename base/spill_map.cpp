#include "base/spill_map.h"

#include <array>
#include <cstring>
#include <random>
#include <utility>

namespace base {
namespace {

constexpr size_t kSlotBytes = 24;
constexpr size_t kBucketBytes = 64 * kSlotBytes;

// One for the process, since a random_device is slow to make.
uint64_t random_odd_number() {
  static const uint64_t number = [] {
    std::random_device device;
    return std::uniform_int_distribution<uint64_t>()(device) | 1;
  }();
  return number;
}

}  // namespace

SpillMap::SpillMap(const std::filesystem::path& spill_directory)
    : buckets_(spill_directory), spare_(spill_directory), multiplier_(random_odd_number()) {
  static_assert(sizeof(Slot) == kSlotBytes);
  clear();
}

std::optional<uint64_t> SpillMap::find(const Hash& key) {
  const uint64_t start = bucket_of(key) * kBucketBytes;
  const std::string_view bucket = buckets_.read(start, kBucketBytes, buffer_);
  last_key_ = key;
  last_offset_.reset();
  for (size_t at = 0; at < kBucketBytes; at += kSlotBytes) {
    Slot slot;
    std::memcpy(&slot, bucket.data() + at, kSlotBytes);
    if (slot.stored != 0 && slot.key != key) continue;
    last_offset_ = start + at;
    return slot.stored == 0 ? std::nullopt : std::optional(slot.stored - 1);
  }
  return std::nullopt;
}

void SpillMap::set(const Hash& key, uint64_t value) {
  if (last_key_ != key) find(key);
  while (!last_offset_) {
    grow();
    find(key);
  }
  const Slot slot{key, value + 1};
  buckets_.write(*last_offset_, {reinterpret_cast<const char*>(&slot), kSlotBytes});
}

void SpillMap::clear() {
  buckets_.resize(0);
  spare_.resize(0);
  buckets_.resize(kBucketBytes);
  bits_ = 0;
  last_key_.reset();
}

uint64_t SpillMap::bucket_of(const Hash& key) const { return bits_ == 0 ? 0 : (key.low * multiplier_) >> (64 - bits_); }

// A bucket's number is the top bits of a product, so bucket n becomes 2n and 2n + 1, and one pass in order does it all.
void SpillMap::grow() {
  ++bits_;
  for (uint64_t start = 0; start < buckets_.size(); start += kBucketBytes) {
    const std::string_view bucket = buckets_.read(start, kBucketBytes, buffer_);
    std::array<char, 2 * kBucketBytes> halves{};
    std::array<size_t, 2> ends = {0, kBucketBytes};
    for (size_t at = 0; at < kBucketBytes; at += kSlotBytes) {
      Slot slot;
      std::memcpy(&slot, bucket.data() + at, kSlotBytes);
      if (slot.stored == 0) break;
      size_t& end = ends[bucket_of(slot.key) & 1];
      std::memcpy(halves.data() + end, &slot, kSlotBytes);
      end += kSlotBytes;
    }
    spare_.append({halves.data(), halves.size()});
  }
  std::swap(buckets_, spare_);
  spare_.resize(0);
}

}  // namespace base
