#pragma once

#include "connector/config/setting.h"
#include "connector/config/writeback_config.h"

namespace connector {

// These throw ConfigError.

MarkSent parse_mark_sent(const Setting& setting);
// `password` is for a URL that has none.
Resend parse_resend(const Setting& table, const Setting& password);

}  // namespace connector
