#pragma once

#include <stop_token>

namespace base {

// A stop comes in two steps, so that a commit in flight can finish and need not be repeated.
struct Shutdown {
  std::stop_token wind_down;  // read no more
  std::stop_token abort;      // wait no more
};

}  // namespace base
