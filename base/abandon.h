#pragma once

#include <thread>

namespace base {

// Leaves a login's thread to end by itself, and makes it safe to exit meanwhile.
void abandon(std::thread& login);

}  // namespace base
