#pragma once

#include <cctz/time_zone.h>

#include <chrono>
#include <optional>
#include <string_view>

#include "binlog/search/point.h"
#include "binlog/value/value.h"

namespace connector {

// A span of up to 100 years: `500ms`, `1.5h`, `1h30m`, `10 minutes`.
std::optional<std::chrono::milliseconds> parse_duration(std::string_view text);

// A date and a time with its zone: `2025-03-04T05:06:07Z`, `2025-03-04 13:06+08:00`, `2025-03-04 05:06:07.5 UTC`.
std::optional<binlog::Instant> parse_instant(std::string_view text);

// `2025-03-04T05:06:07.123Z`.
std::string instant_text(binlog::Instant instant);

// `Asia/Shanghai`, `UTC` or `+08:00`.
std::optional<cctz::time_zone> load_time_zone(const std::string& name);
// What to set a session's time_zone to, so that NOW() agrees with the application's; DEFAULT for an empty `name`.
// The result is today's offset, since many servers know no zones by name.
std::string sql_time_zone(const std::string& name);

// As a column with `digits` after the seconds' point would hold it.
binlog::DateTime utc_date_time(binlog::Instant instant, uint8_t digits);

}  // namespace connector
