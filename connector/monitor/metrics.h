#pragma once

#include <string>

#include "connector/monitor/status_report.h"

namespace connector {

// In Prometheus's text format.
std::string metrics_text(const StatusReport& report);

}  // namespace connector
