#pragma once

#include "base/shutdown.h"

namespace connector {

// Turns SIGTERM and SIGINT into a Shutdown, and ends the process with exit code 1 if that has not done so within 4
// seconds. Call it once, before any thread is started.
base::Shutdown shutdown_on_signals();

// Keeps SIGHUP from ending the process. Call it before any thread is started.
void hold_hangups();
// For one thread, after that. Returns false on a stop.
bool wait_for_hangup(const std::stop_token& stop);

}  // namespace connector
