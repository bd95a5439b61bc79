#pragma once

#include <stdexcept>

namespace base {

// A bug in aftercommit. No input may cause one, and nothing retries one.
class BrokenInvariant : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

[[noreturn]] void fail_assertion(const char* condition, const char* file, int line);

}  // namespace base

// Checked in every build: stopping is better than storing a wrong checkpoint. Throws base::BrokenInvariant.
#define ASSERT_HOLDS(condition) ((condition) ? void() : base::fail_assertion(#condition, __FILE__, __LINE__))
