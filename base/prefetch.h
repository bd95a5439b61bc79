#pragma once

#include <algorithm>
#include <cstddef>

namespace base {

// Claims the next `bytes` of a string's or a vector's spare room for this core's cache. A buffer that another thread
// has read would otherwise stall its writer at each small append. GCC drops a call that only prefetches, so it is
// inlined.
[[gnu::always_inline]] inline void prefetch_room(const auto& buffer, size_t bytes) {
  constexpr size_t kCacheLine = 64;
  const auto* end = reinterpret_cast<const char*>(buffer.data() + buffer.size());
  bytes = std::min(bytes + kCacheLine, (buffer.capacity() - buffer.size()) * sizeof(*buffer.data()));
  for (size_t offset = 0; offset < bytes; offset += kCacheLine) __builtin_prefetch(end + offset, 1);
}

}  // namespace base
