#include "connector/expression/moments.h"

#include <cstdlib>

#include "connector/expression/syntax.h"

namespace connector::expr {
namespace {

constexpr int64_t kMicrosPerDay = 86400 * kMicrosPerSecond;
constexpr int kDaySlots = 32;
constexpr int kMonthSlots = 13;
constexpr uint8_t kMostDigits = 6;
constexpr int kMostHours = 838;

// Once a part is missing, it stays failed.
struct Reader {
  std::string_view rest;
  bool failed = false;

  bool accept(char c) {
    if (!rest.starts_with(c)) return false;
    rest.remove_prefix(1);
    return true;
  }

  int number(size_t least_digits, size_t most_digits, int most) {
    int value = 0;
    size_t size = 0;
    for (; size < most_digits && size < rest.size() && is_digit(rest[size]); ++size) {
      value = (value * 10) + (rest[size] - '0');
    }
    rest.remove_prefix(size);
    failed = failed || size < least_digits || value > most;
    return value;
  }

  int number_after(char separator, int most) {
    failed = failed || !accept(separator);
    return number(1, 2, most);
  }

  binlog::Time time(int most_hours) {
    binlog::Time time{.digits = kMostDigits};
    time.hour = number(1, 3, most_hours);
    time.minute = number_after(':', 59);
    if (!rest.starts_with(':')) return time;
    time.second = number_after(':', 59);
    if (!accept('.')) return time;
    const size_t before = rest.size();
    time.microsecond = number(1, kMostDigits, kMicrosPerSecond);
    for (size_t digits = before - rest.size(); digits < kMostDigits; ++digits) time.microsecond *= 10;
    return time;
  }

  bool read_all() const { return !failed && rest.empty(); }
};

}  // namespace

int64_t count_of(const binlog::Time& time) {
  const int64_t seconds = (((time.hour * 60) + time.minute) * 60) + time.second;
  const int64_t count = (seconds * kMicrosPerSecond) + time.microsecond;
  return time.negative ? -count : count;
}

int64_t count_of(const binlog::DateTime& moment) {
  const int64_t day = (((moment.date.year * kMonthSlots) + moment.date.month) * kDaySlots) + moment.date.day;
  return (day * kMicrosPerDay) + count_of(moment.time);
}

int64_t count_of(const binlog::Timestamp& instant) {
  if (instant.utc.date.month == 0) return 0;
  return ((civil_of(instant.utc) - cctz::civil_second()) * kMicrosPerSecond) + instant.utc.time.microsecond;
}

binlog::Time time_at(int64_t count, uint8_t digits) {
  const int64_t seconds = std::abs(count) / kMicrosPerSecond;
  return {count < 0,
          static_cast<uint16_t>(seconds / 3600),
          static_cast<uint8_t>(seconds / 60 % 60),
          static_cast<uint8_t>(seconds % 60),
          digits,
          static_cast<uint32_t>(std::abs(count) % kMicrosPerSecond)};
}

binlog::DateTime datetime_at(int64_t count, uint8_t digits) {
  const int64_t day = count / kMicrosPerDay;
  return {{static_cast<uint16_t>(day / kDaySlots / kMonthSlots), static_cast<uint8_t>(day / kDaySlots % kMonthSlots),
           static_cast<uint8_t>(day % kDaySlots)},
          time_at(count % kMicrosPerDay, digits)};
}

binlog::DateTime wall_clock_at(int64_t count, uint8_t digits, const cctz::time_zone& zone) {
  if (count == 0) return datetime_at(0, digits);
  const auto civil = cctz::convert(std::chrono::sys_seconds(std::chrono::seconds(count / kMicrosPerSecond)), zone);
  const int64_t seconds = civil - cctz::civil_second(cctz::civil_day(civil));
  return {{static_cast<uint16_t>(civil.year()), static_cast<uint8_t>(civil.month()), static_cast<uint8_t>(civil.day())},
          time_at((seconds * kMicrosPerSecond) + (count % kMicrosPerSecond), digits)};
}

cctz::civil_second civil_of(const binlog::DateTime& moment) {
  const auto& [date, time] = moment;
  return cctz::civil_second(date.year, date.month, date.day, time.hour, time.minute, time.second);
}

std::optional<binlog::Time> read_time(std::string_view text) {
  Reader in{text};
  const bool negative = in.accept('-');
  binlog::Time time = in.time(kMostHours);
  if (!in.read_all() || count_of(time) > count_of(binlog::Time{false, kMostHours, 59, 59})) return std::nullopt;
  time.negative = negative && count_of(time) != 0;
  return time;
}

std::optional<DateLiteral> read_date(std::string_view text) {
  Reader in{text};
  DateLiteral literal;
  auto& [date, time] = literal.moment;
  date.year = in.number(4, 4, 9999);
  date.month = in.number_after('-', 12);
  date.day = in.number_after('-', 31);
  if (in.accept(' ') || in.accept('T')) {
    time = in.time(23);
    if (in.accept('Z')) {
      literal.offset_seconds = 0;
    } else if (const bool behind = in.accept('-'); behind || in.accept('+')) {
      const int hours = in.number(2, 2, 14);
      literal.offset_seconds = ((hours * 60) + in.number_after(':', 59)) * (behind ? -60 : 60);
    }
  }
  const cctz::civil_second civil = civil_of(literal.moment);
  if (!in.read_all() || date.year == 0 || civil.month() != date.month || civil.day() != date.day) return std::nullopt;
  return literal;
}

}  // namespace connector::expr
