#pragma once

#include <memory>

#include "connector/config/config.h"
#include "connector/http/server.h"
#include "connector/monitor/status.h"

namespace connector {

// Serves /, /status, /history, /healthz and /metrics for as long as the result lives; null if the config has no [http].
// It borrows `status`, which has adopted a config. Throws ConfigError.
std::unique_ptr<HttpServer> serve_status(const Config& config, const Status& status);
// Throws what `serve_status` would throw, and serves nothing.
void require_address(const Config& config);

}  // namespace connector
