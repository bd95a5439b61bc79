#pragma once

#include <stop_token>

#include "connector/config/config.h"
#include "connector/setup/finding.h"

namespace connector {

// Holds a config against its servers, and reports all that it finds, as it goes. It changes nothing.
void check_config(const Config& config, const std::stop_token& stop, const Reporter& report);

}  // namespace connector
