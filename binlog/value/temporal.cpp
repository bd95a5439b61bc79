#include "binlog/value/temporal.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>

#include "binlog/wire/bytes.h"

namespace binlog {
namespace {

constexpr uint8_t kMostFractionDigits = 6;
// The microseconds in one unit of a fraction, by its digits.
constexpr std::array<uint32_t, kMostFractionDigits + 1> kUnit = {1'000'000, 100'000, 10'000, 1'000, 100, 10, 1};

[[noreturn]] void out_of_range() { throw Malformed("a date or time is out of range"); }

Date make_date(uint64_t year, uint64_t month, uint64_t day) {
  if (year > 9999 || month > 12 || day > 31) out_of_range();
  return {static_cast<uint16_t>(year), static_cast<uint8_t>(month), static_cast<uint8_t>(day)};
}

struct Fraction {
  uint64_t microseconds = 0;
  uint8_t digits = 0;
};

Time make_time(bool negative, uint64_t hour, uint64_t minute, uint64_t second, Fraction fraction) {
  if (hour > 838 || minute > 59 || second > 59 || fraction.microseconds >= kUnit[0]) out_of_range();
  return {negative,
          static_cast<uint16_t>(hour),
          static_cast<uint8_t>(minute),
          static_cast<uint8_t>(second),
          fraction.digits,
          static_cast<uint32_t>(fraction.microseconds)};
}

// No time at all is the zero date. Only MariaDB stores the rest of the first second.
Timestamp make_timestamp(uint64_t seconds, Fraction fraction) {
  const Time time = make_time(false, seconds / 3600 % 24, seconds / 60 % 60, seconds % 60, fraction);
  if (seconds == 0 && fraction.microseconds == 0) return {{Date{}, time}};
  const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(seconds / 86'400))};
  return {{make_date(int{date.year()}, unsigned{date.month()}, unsigned{date.day()}), time}};
}

// Each stored byte holds two digits.
Fraction stored_fraction(const Column& column, uint64_t units) {
  return {units * kUnit[2 * fraction_size(column)], column.scale};
}

Time time_of_bits(bool negative, uint64_t bits, Fraction fraction) {
  return make_time(negative, bits >> 12, (bits >> 6) & 63, bits & 63, fraction);
}

DateTime datetime_of_bits(uint64_t bits, Fraction fraction) {
  const uint64_t months = bits >> 22;
  return {make_date(months / 13, months % 13, (bits >> 17) & 31), time_of_bits(false, bits & 0x1ffff, fraction)};
}

Time time_of_digits(bool negative, uint64_t hhmmss) {
  return make_time(negative, hhmmss / 10'000, hhmmss / 100 % 100, hhmmss % 100, {});
}

uint64_t magnitude(int64_t number) {
  return number < 0 ? 0 - static_cast<uint64_t>(number) : static_cast<uint64_t>(number);
}

// Takes a number and the one character that follows it.
uint64_t take_part(std::string_view& text) {
  uint64_t part = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), part);
  if (error != std::errc()) out_of_range();
  text.remove_prefix(std::min<size_t>(text.size(), end - text.data() + 1));
  return part;
}

Fraction parse_fraction(std::string_view text) {
  if (text.size() > kMostFractionDigits) out_of_range();
  const auto digits = static_cast<uint8_t>(text.size());
  return {digits == 0 ? 0 : take_part(text) * kUnit[digits], digits};
}

}  // namespace

Date decode_date(std::string_view cell) {
  const uint64_t bits = ByteReader(cell).little_endian(3);
  return make_date(bits >> 9, (bits >> 5) & 15, bits & 31);
}

Time decode_time(const Column& column, std::string_view cell) {
  ByteReader in(cell);
  if (column.is_legacy) {
    const int64_t digits = static_cast<int64_t>(in.little_endian(3) << 40) >> 40;
    return time_of_digits(digits < 0, magnitude(digits));
  }
  // The whole and the fraction are one number, so a negative time borrows across them.
  const size_t shift = 8 * fraction_size(column);
  const int64_t number = static_cast<int64_t>(in.big_endian(3 + fraction_size(column))) - (int64_t{0x800000} << shift);
  const uint64_t bits = magnitude(number);
  return time_of_bits(number < 0, bits >> shift, stored_fraction(column, bits & ((uint64_t{1} << shift) - 1)));
}

DateTime decode_datetime(const Column& column, std::string_view cell) {
  ByteReader in(cell);
  if (column.is_legacy) {
    const uint64_t digits = in.u64();
    const uint64_t date = digits / 1'000'000;
    return {make_date(date / 10'000, date / 100 % 100, date % 100), time_of_digits(false, digits % 1'000'000)};
  }
  const uint64_t bits = in.big_endian(5) ^ 0x8000000000;
  return datetime_of_bits(bits, stored_fraction(column, in.big_endian(fraction_size(column))));
}

Timestamp decode_timestamp(const Column& column, std::string_view cell) {
  ByteReader in(cell);
  const uint64_t seconds = column.is_legacy ? in.u32() : in.big_endian(4);
  return make_timestamp(seconds, stored_fraction(column, in.big_endian(fraction_size(column))));
}

Time unpack_time(int64_t packed) {
  const uint64_t bits = magnitude(packed);
  return time_of_bits(packed < 0, bits >> 24, {bits & 0xffffff, kMostFractionDigits});
}

DateTime unpack_datetime(int64_t packed) {
  const auto bits = static_cast<uint64_t>(packed);
  return datetime_of_bits(bits >> 24, {bits & 0xffffff, kMostFractionDigits});
}

Date parse_date(std::string_view text) {
  const uint64_t year = take_part(text);
  const uint64_t month = take_part(text);
  return make_date(year, month, take_part(text));
}

Time parse_time(std::string_view text) {
  const bool negative = text.starts_with('-');
  if (negative) text.remove_prefix(1);
  const uint64_t hour = take_part(text);
  const uint64_t minute = take_part(text);
  const uint64_t second = take_part(text);
  return make_time(negative, hour, minute, second, parse_fraction(text));
}

Timestamp parse_timestamp(std::string_view text) {
  const uint64_t seconds = take_part(text);
  return make_timestamp(seconds, parse_fraction(text));
}

DateTime parse_datetime(std::string_view text) {
  return {parse_date(text), parse_time(text.substr(text.find(' ') + 1))};
}

}  // namespace binlog
