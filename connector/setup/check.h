#pragma once

#include <stop_token>

#include "connector/config/config.h"
#include "connector/setup/finding.h"

namespace connector {

// Counting the rows that snapshots and resends would send can take seconds for each table.
enum class Forecasts : uint8_t { with, without };

// Holds a config against its servers, and reports all that it finds, as it goes. It changes nothing.
void check_config(const Config& config, Forecasts forecasts, const std::stop_token& stop, const Reporter& report);

}  // namespace connector
