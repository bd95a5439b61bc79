#pragma once

#include "tests/server/sinks/outlet.h"

namespace support {

// A step that AFTERCOMMIT_INTERRUPT knows, and the pass of it at which the program is to die.
struct Crash {
  std::string step;
  int pass = 1;
};

// Lets the program crash under a load with DDL, a snapshot and marks, starts it again, and fails the test unless every
// promise has held. It has a name, a database and a topic of its own, so several can run at once, on a thread each.
void run_crash_trial(SinkKind kind, const Crash& crash);

}  // namespace support
