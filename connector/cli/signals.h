#pragma once

#include "base/shutdown.h"

namespace connector {

// Turns SIGTERM and SIGINT into a Shutdown, and ends the process with exit code 1 if that has not done so within 4
// seconds. Call it once, before any thread is started.
base::Shutdown shutdown_on_signals();

}  // namespace connector
