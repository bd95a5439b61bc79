#pragma once

#include "tests/support/proxy.h"
#include "tests/support/registry.h"

namespace soak {

// A real schema registry, which the connectors reach through a proxy.
struct ProxiedRegistry {
  support::Registry server;
  support::Proxy proxy{server.port()};
};

}  // namespace soak
