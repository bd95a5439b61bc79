#pragma once

#include "base/shutdown.h"

namespace connector {

// Turns SIGTERM and SIGINT into a Shutdown, and forces exit code 1 if the process has not ended 4 seconds later.
// Call it once, before any thread is started.
base::Shutdown shutdown_on_signals();

// Keeps SIGHUP from ending the process. Call it before any thread is started.
void hold_hangups();
// Only one thread may wait, after `hold_hangups`. Returns false on a stop.
bool wait_for_hangup(const std::stop_token& stop);

}  // namespace connector
