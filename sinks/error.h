#pragma once

#include <cstddef>
#include <string>
#include <utility>

#include "base/error.h"

namespace sinks {

// One message can never be sent as it is: it is too large, say, or its topic is not a legal name.
// No later message of its batch has reached a consumer.
class Rejected : public base::Fault {
 public:
  Rejected(size_t index, const std::string& cause, std::string fix)
      : base::Fault(cause, std::move(fix)), index_(index) {}
  // Its place in the batch.
  size_t index() const { return index_; }

 private:
  size_t index_;
};

// The program that read standard output has closed it.
class PipeClosed : public base::Fault {
 public:
  using base::Fault::Fault;
};

}  // namespace sinks
