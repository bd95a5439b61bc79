#pragma once

#include <cstdint>

#include "base/error.h"

namespace sinks {

// The destination turns us away. At a first contact that is a mistake in the set-up. Later it may pass, as when a
// token's issuer is away or a broker has not loaded its users yet, and `make_patient` turns it into an Outage.
class Denied : public base::Fault {
 public:
  enum class What : uint8_t { connection, request };

  Denied(What what, const std::string& cause, std::string fix) : Fault(cause, std::move(fix)), denied_(what) {}
  What denied() const { return denied_; }

 private:
  What denied_;
};

}  // namespace sinks
