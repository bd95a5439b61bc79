#pragma once

#include <cctz/time_zone.h>

#include <cstdint>
#include <optional>
#include <string_view>

#include "binlog/value/value.h"

// Dates and times as integers that sort as they do. A TIME is microseconds, a TIMESTAMP is microseconds since 1970,
// and a DATE or DATETIME is its parts side by side. The zero date is 0 in each.
namespace connector::expr {

inline constexpr int64_t kMicrosPerSecond = 1'000'000;

int64_t count_of(const binlog::Time& time);
int64_t count_of(const binlog::DateTime& moment);
int64_t count_of(const binlog::Timestamp& instant);

binlog::Time time_at(int64_t count, uint8_t digits);
binlog::DateTime datetime_at(int64_t count, uint8_t digits);
// What the zone's clocks show at a TIMESTAMP.
binlog::DateTime wall_clock_at(int64_t count, uint8_t digits, const cctz::time_zone& zone);

cctz::civil_second civil_of(const binlog::DateTime& moment);

// -838:59[:59[.999999]]
std::optional<binlog::Time> read_time(std::string_view text);

struct DateLiteral {
  binlog::DateTime moment;
  std::optional<int> offset_seconds;
};
// 2025-03-04, and optionally a space or T, a time of day, and Z or +08:00. Empty for a day that does not exist.
std::optional<DateLiteral> read_date(std::string_view text);

}  // namespace connector::expr
