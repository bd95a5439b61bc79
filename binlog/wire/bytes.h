#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "binlog/wire/malformed.h"

namespace binlog {

static_assert(std::endian::native == std::endian::little);

// Reads from the front of borrowed bytes. Reading past their end throws Malformed.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  bool empty() const { return rest_.empty(); }
  size_t size() const { return rest_.size(); }
  std::string_view rest() const { return rest_; }

  [[gnu::always_inline]] std::string_view take(uint64_t count) {
    if (count > rest_.size()) truncated();
    const std::string_view taken(rest_.data(), count);
    rest_.remove_prefix(count);
    return taken;
  }
  void skip(uint64_t count) { take(count); }

  // An unsigned integer of 1 to 8 bytes. Only where it is inlined does a fixed width become one load.
  [[gnu::always_inline]] uint64_t little_endian(size_t width) {
    uint64_t value = 0;
    std::memcpy(&value, take(width).data(), width);
    return value;
  }
  uint64_t big_endian(size_t width) {
    uint64_t value = 0;
    for (const char byte : take(width)) value = value << 8 | static_cast<uint8_t>(byte);
    return value;
  }
  uint8_t u8() { return static_cast<uint8_t>(little_endian(1)); }
  uint16_t u16() { return static_cast<uint16_t>(little_endian(2)); }
  uint32_t u32() { return static_cast<uint32_t>(little_endian(4)); }
  uint64_t u64() { return little_endian(8); }

  // The protocol's length-encoded integer.
  uint64_t packed() {
    const uint8_t first = u8();
    if (first < 251) return first;
    if (first == 251 || first == 255) throw Malformed("a length has an invalid first byte");
    return little_endian(first == 252 ? 2 : first == 253 ? 3 : 8);
  }
  std::string_view packed_bytes() { return take(packed()); }

 private:
  [[noreturn, gnu::cold, gnu::noinline]] static void truncated() { throw Malformed("a field ends beyond its event"); }

  std::string_view rest_;
};

}  // namespace binlog
