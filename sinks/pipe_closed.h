#pragma once

#include "base/error.h"

namespace sinks {

// The program that read standard output has closed it.
class PipeClosed : public base::Fault {
 public:
  using Fault::Fault;
};

}  // namespace sinks
