#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>
#include <utility>

namespace sinks {

// Something that waiting cannot cure. `what()` is the cause; neither text holds message bodies or credentials.
class Fault : public std::runtime_error {
 public:
  Fault(const std::string& cause, std::string fix) : std::runtime_error(cause), fix_(std::move(fix)) {}
  const std::string& fix() const { return fix_; }

 private:
  std::string fix_;
};

// One message can never be sent as it is: it is too large, say, or its topic is not a legal name.
// No later message of its batch has reached a consumer.
class Rejected : public Fault {
 public:
  Rejected(size_t index, const std::string& cause, std::string fix) : Fault(cause, std::move(fix)), index_(index) {}
  // Its place in the batch.
  size_t index() const { return index_; }

 private:
  size_t index_;
};

// The program that read standard output has closed it.
class ReaderGone : public Fault {
 public:
  using Fault::Fault;
};

// The broker is away, the lease is lost, an outcome is in doubt, or a stop cut the call short. Acquire again.
class Outage : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace sinks
