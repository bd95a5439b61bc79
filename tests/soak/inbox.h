#pragma once

#include "tests/soak/checker.h"
#include "tests/support/message.h"

namespace soak {

// Files a message under its feature. Returns the token of the write that the log made it from, or else 0.
// Throws on a message that no rule should make.
int64_t file_message(const support::Message& message, Received& received);

}  // namespace soak
