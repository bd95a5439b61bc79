#pragma once

#include "connector/config/config.h"
#include "connector/config/setting.h"

namespace connector {

// Reads [sink]. Throws ConfigError.
void parse_sink(const Setting& table, Config& config);

}  // namespace connector
