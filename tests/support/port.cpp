#include "tests/support/port.h"

#include <fmt/core.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <random>
#include <system_error>

namespace support {
namespace {

sockaddr_in loopback(uint16_t port) {
  return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

// A socket bound to `address`, or -1.
template <typename Address>
int bound(int family, const Address& address, int flags = 0) {
  const int descriptor = socket(family, SOCK_STREAM | SOCK_CLOEXEC | flags, 0);
  if (bind(descriptor, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0) return descriptor;
  close(descriptor);
  return -1;
}

// Tests that run side by side agree through an abstract socket's name, which the kernel frees with its process.
bool claim(uint16_t port) {
  sockaddr_un name{.sun_family = AF_UNIX};
  fmt::format_to(name.sun_path + 1, "aftercommit-test-port-{}", port);
  return bound(AF_UNIX, name) >= 0;
}

bool close_if_open(int descriptor) { return descriptor >= 0 && close(descriptor) == 0; }

}  // namespace

uint16_t free_port() {
  std::random_device random;
  // Below the ports that the kernel gives to outgoing connections.
  std::uniform_int_distribution<uint16_t> ports(20000, 32000);
  for (;;) {
    const uint16_t port = ports(random);
    if (claim(port) && close_if_open(bound(AF_INET, loopback(port)))) return port;
  }
}

int listen_on(uint16_t port, int flags) {
  const int descriptor = bound(AF_INET, loopback(port), flags);
  if (descriptor < 0 || listen(descriptor, SOMAXCONN) != 0)
    throw std::system_error(errno, std::generic_category(), fmt::format("cannot listen on port {}", port));
  return descriptor;
}

int connect_to(uint16_t port) {
  const int descriptor = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const sockaddr_in address = loopback(port);
  if (connect(descriptor, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0) return descriptor;
  close(descriptor);
  return -1;
}

bool listening(uint16_t port) { return close_if_open(connect_to(port)); }

}  // namespace support
