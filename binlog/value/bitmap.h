#pragma once

#include <cstdint>
#include <string_view>

#include "binlog/wire/bytes.h"

namespace binlog {

// A borrowed run of bits. Row images start each byte at its low bit, and optional metadata at its high bit.
class Bitmap {
 public:
  // Takes the bytes of `count` bits. Only those may be asked for.
  Bitmap(ByteReader& in, size_t count) : bytes_(in.take((count + 7) / 8)) {}

  bool low_first(size_t bit) const { return ((byte_of(bit) >> (bit % 8)) & 1) != 0; }
  bool high_first(size_t bit) const { return ((byte_of(bit) << (bit % 8)) & 0x80) != 0; }

 private:
  unsigned byte_of(size_t bit) const { return static_cast<uint8_t>(bytes_[bit / 8]); }

  std::string_view bytes_;
};

}  // namespace binlog
