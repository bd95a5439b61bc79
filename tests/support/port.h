#pragma once

#include <cstdint>

namespace support {

// A loopback port that stays this process's until it ends, even while its server is down.
uint16_t free_port();

// A socket that listens on a loopback port. `flags` are those of socket(2).
int listen_on(uint16_t port, int flags = 0);

// A socket connected to a loopback port, or -1.
int connect_to(uint16_t port);

bool listening(uint16_t port);

}  // namespace support
