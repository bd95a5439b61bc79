#pragma once

#include <stdexcept>

namespace connector {

// One row cannot be sent, and others still can. The renderer makes an Outcome of it, so it goes no further.
class Unsendable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace connector
