#pragma once

#include <cstring>
#include <string_view>

namespace base {

// Copies `text` to `out`, and returns the end of the copy. A message is made of dozens of short pieces, and for those a
// call to memcpy costs more than the copy: two moves that overlap cover any size from one's width to twice that.
[[gnu::always_inline]] inline char* write(char* out, std::string_view text) {
  const char* in = text.data();
  const size_t size = text.size();
  const auto move_both_ends = [&](size_t width) __attribute__((always_inline)) {
    std::memcpy(out, in, width);
    std::memcpy(out + size - width, in + size - width, width);
  };
  if (size > 64) {
    std::memcpy(out, in, size);
  } else if (size >= 16) {
    size >= 32 ? move_both_ends(32) : move_both_ends(16);
  } else if (size >= 4) {
    size >= 8 ? move_both_ends(8) : move_both_ends(4);
  } else if (size > 0) {
    size >= 2 ? move_both_ends(2) : move_both_ends(1);
  }
  return out + size;
}

}  // namespace base
