#pragma once

#include <string>

#include "connector/config/config.h"
#include "connector/monitor/figures.h"

namespace connector {

// In Prometheus's text format.
std::string metrics_text(const Config& config, const Figures& figures);

}  // namespace connector
