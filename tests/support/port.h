#pragma once

#include <netinet/in.h>

#include <cstdint>

namespace support {

// A loopback port that stays this process's until it ends, even while its server is down.
uint16_t free_port();

sockaddr_in loopback(uint16_t port);

// A socket connected to a loopback port, or -1.
int connect_to(uint16_t port);

bool listening(uint16_t port);

}  // namespace support
