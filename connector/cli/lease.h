#pragma once

#include "sinks/driver.h"

namespace connector {

// Takes the lease and loads the state, for a command that cannot stand by: it throws a Fault if another instance still
// holds the lease once a dead one's would have run out.
std::optional<sinks::State> take_lease(sinks::Sink& sink, const sinks::Options& options, const std::stop_token& stop);

}  // namespace connector
