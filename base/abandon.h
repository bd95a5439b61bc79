#pragma once

#include <thread>

namespace base {

// Detaches a thread that is stuck in a login, and makes it safe for the process to exit meanwhile.
void abandon(std::thread& login);

}  // namespace base
