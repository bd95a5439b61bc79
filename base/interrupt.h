#pragma once

#include <string_view>

namespace base {

// Names a step at which a test can strike. With AFTERCOMMIT_INTERRUPT=kill:STEP:N the process sends itself SIGKILL the
// Nth time that it passes STEP, and with stop:STEP:N it sends SIGSTOP. Any thread may call it.
void pass_step(std::string_view step);

}  // namespace base
