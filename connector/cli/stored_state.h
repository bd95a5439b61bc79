#pragma once

#include "sinks/driver.h"

namespace connector {

// Reads the stored state without the lease, and throws Outage rather than outlast one.
std::optional<sinks::State> peek_state(const sinks::Options& options, const std::stop_token& stop);

// Takes the lease and loads the state, for a command that cannot stand by. Throws Fault if another instance still
// holds the lease once a dead instance's would have run out.
std::optional<sinks::State> take_lease(sinks::Sink& sink, const sinks::Options& options, const std::stop_token& stop);

}  // namespace connector
