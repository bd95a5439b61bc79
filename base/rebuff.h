#pragma once

#include <string>
#include <utility>

#include "base/error.h"

namespace base {

// A server said no, and nothing tells whether that will last. Once a process has streamed, its config is known to work,
// so a Rebuff is an outage. Before then, and in a command that a person waits for, it is a fault.
class Rebuff : public Outage {
 public:
  Rebuff(const std::string& cause, std::string fix) : Outage(cause), fix_(std::move(fix)) {}
  const std::string& fix() const { return fix_; }
  Fault as_fault() const { return {what(), fix_}; }

 private:
  std::string fix_;
};

}  // namespace base
