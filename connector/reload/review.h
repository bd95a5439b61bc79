#pragma once

#include <stop_token>

#include "connector/config/config.h"

namespace connector {

// Throws the first Fault that keeps `next` from taking the place of `running`: another name or sink, or a problem that
// `check` would find. It has connections of its own, and does not disturb the stream.
void review_reload(const Config& running, const Config& next, const std::stop_token& stop);

}  // namespace connector
