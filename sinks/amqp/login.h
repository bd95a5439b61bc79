#pragma once

#include <amqp.h>

#include "sinks/driver.h"

namespace sinks::amqp {

// Connects and logs in, which can block for many seconds and cannot be interrupted. Throws Denied or Outage.
void log_in(amqp_connection_state_t state, const Options& options);

}  // namespace sinks::amqp
