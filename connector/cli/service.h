#pragma once

#include "base/shutdown.h"
#include "connector/config/config.h"
#include "connector/pipeline/job.h"

namespace connector {

// The work of `run`: the stream under the lease, HTTP, backfills, and a reload at each SIGHUP. `hold_hangups` must have
// been called. `file` is where the config came from. Returns as Pipeline::run does.
bool serve(Config config, const std::string& file, Job job, const base::Shutdown& shutdown);

}  // namespace connector
