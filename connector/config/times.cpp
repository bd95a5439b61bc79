#include "connector/config/times.h"

#include <cctz/time_zone.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <string>

#include "base/words.h"

namespace connector {
namespace {

struct Unit {
  std::string_view spellings;
  double milliseconds;
};

constexpr double kDay = 86'400e3;
constexpr Unit kUnits[] = {
    {"ms msec millisecond milliseconds", 1},
    {"s sec secs second seconds", 1e3},
    {"m min mins minute minutes", 60e3},
    {"h hr hrs hour hours", 3'600e3},
    {"d day days", kDay},
    {"w week weeks", 7 * kDay},
};

std::optional<double> unit_length(std::string_view word) {
  for (const Unit& unit : kUnits) {
    if (std::ranges::count(base::split(unit.spellings, ' '), word) > 0) return unit.milliseconds;
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::chrono::milliseconds> parse_duration(std::string_view text) {
  const std::string lowered = base::lower_case(text);
  std::string_view rest = base::trim(lowered);
  double total = 0;
  do {
    double count = 0;
    const auto [end, error] = std::from_chars(rest.begin(), rest.end(), count, std::chars_format::fixed);
    if (error != std::errc{} || count < 0) return std::nullopt;
    rest = base::trim({end, rest.end()});
    const std::string_view word = rest.substr(0, rest.find_first_of(" 0123456789"));
    const auto unit = unit_length(word);
    if (!unit) return std::nullopt;
    total += count * *unit;
    rest = base::trim(rest.substr(word.size()));
  } while (!rest.empty());
  if (std::isnan(total) || total > 36'500 * kDay) return std::nullopt;
  return std::chrono::milliseconds(std::llround(total));
}

std::optional<binlog::Instant> parse_instant(std::string_view text) {
  std::string time = base::lower_case(base::trim(text));
  // Four digits of year keep the count of microseconds in range.
  if (time.find('-') != 4) return std::nullopt;
  for (const std::string_view utc : {"z", "utc", "gmt"}) {
    if (time.ends_with(utc)) time.replace(time.size() - utc.size(), utc.size(), "+00:00");
  }
  std::ranges::replace(time, 't', ' ');
  for (const char* format : {"%Y-%m-%d %H:%M:%E*S %Ez", "%Y-%m-%d %H:%M %Ez", "%Y-%m-%d +00:00"}) {
    binlog::Instant instant;
    if (cctz::parse(format, time, cctz::utc_time_zone(), &instant)) return instant;
  }
  return std::nullopt;
}

std::string instant_text(binlog::Instant instant) {
  return cctz::format("%Y-%m-%dT%H:%M:%E3SZ", instant, cctz::utc_time_zone());
}

std::optional<cctz::time_zone> load_time_zone(const std::string& name) {
  if (base::lower_case(name) == "utc") return cctz::utc_time_zone();
  // Midnight at an offset is that much before midnight in UTC.
  if (std::chrono::sys_seconds midnight; cctz::parse("%Y %Ez", "1970 " + name, cctz::utc_time_zone(), &midnight)) {
    return cctz::fixed_time_zone(-midnight.time_since_epoch());
  }
  cctz::time_zone zone;
  return cctz::load_time_zone(name, &zone) ? std::optional(zone) : std::nullopt;
}

std::string sql_time_zone(const std::string& name) {
  return name.empty() ? "DEFAULT" : cctz::format("'%Ez'", std::chrono::system_clock::now(), *load_time_zone(name));
}

binlog::DateTime utc_date_time(binlog::Instant instant, uint8_t digits) {
  const auto day = std::chrono::floor<std::chrono::days>(instant);
  const std::chrono::year_month_day date(day);
  const std::chrono::hh_mm_ss time(instant - day);
  binlog::DateTime result;
  result.date.year = static_cast<int>(date.year());
  result.date.month = static_cast<unsigned>(date.month());
  result.date.day = static_cast<unsigned>(date.day());
  result.time.hour = time.hours().count();
  result.time.minute = time.minutes().count();
  result.time.second = time.seconds().count();
  result.time.microsecond = time.subseconds().count();
  result.time.digits = digits;
  return result;
}

}  // namespace connector
