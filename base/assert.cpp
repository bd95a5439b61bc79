#include "base/assert.h"

#include <fmt/core.h>

namespace base {

void fail_assertion(const char* condition, const char* file, int line) {
  throw BrokenInvariant(fmt::format("a bug in aftercommit: `{}` does not hold at {}:{}", condition, file, line));
}

}  // namespace base
