#pragma once

#include "connector/config/config.h"
#include "connector/monitor/status.h"
#include "connector/pipeline/database.h"

namespace connector {

// Connects to the config's MySQL servers. The result borrows `config` and `status`.
Connect connect_to_servers(const Config& config, Status& status);

}  // namespace connector
