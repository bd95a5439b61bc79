#include "binlog/value/digits.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <string_view>

#include "base/write.h"

namespace binlog {
namespace {

using base::write;

constexpr size_t kMicrosecondDigits = 6;

// `point` is how many of the digits stand before the decimal point.
char* write_fixed(char* out, std::string_view digits, int point) {
  if (point <= 0) return write(std::fill_n(write(out, "0."), -point, '0'), digits);
  const auto whole = static_cast<size_t>(point);
  if (whole >= digits.size()) return write(std::fill_n(write(out, digits), whole - digits.size(), '0'), ".0");
  return write(write(write(out, digits.substr(0, whole)), "."), digits.substr(whole));
}

char* write_digits(char* out, std::string_view digits, int exponent, FloatStyle style) {
  const bool java = style == FloatStyle::java;
  const int point = exponent + 1;
  // The second rule is that of my_gcvt in MySQL's strings/dtoa.cc.
  const bool fixed =
      java ? exponent >= -3 && exponent < 7 : exponent >= -15 && (exponent < 15 || std::ssize(digits) > point);
  if (fixed) return write_fixed(out, digits, point);
  out = java || digits.size() > 1 ? write_fixed(out, digits, 1) : write(out, digits);
  *out++ = java ? 'E' : 'e';
  return std::to_chars(out, out + 4, exponent).ptr;
}

template <typename Float>
char* write_shortest(char* out, Float number, FloatStyle style) {
  std::array<char, kDigitsRoom> text{};
  char* first = text.data();
  char* const end = std::to_chars(first, first + text.size(), number, std::chars_format::scientific).ptr;
  if (*first == '-') *out++ = *first++;
  char* const e = std::find(first, end, 'e');
  int exponent = 0;
  std::from_chars(e + (e[1] == '+' ? 2 : 1), end, exponent);
  return write_digits(out, {first, std::remove(first, e, '.')}, exponent, style);
}

}  // namespace

char* write_date(char* out, const Date& date) {
  out = write_padded(out, date.year, 4);
  *out++ = '-';
  out = write_padded(out, date.month, 2);
  *out++ = '-';
  return write_padded(out, date.day, 2);
}

char* write_time(char* out, const Time& time) {
  if (time.negative) *out++ = '-';
  out = write_padded(out, time.hour, time.hour < 100 ? 2 : 3);
  *out++ = ':';
  out = write_padded(out, time.minute, 2);
  *out++ = ':';
  out = write_padded(out, time.second, 2);
  if (time.digits == 0) return out;
  *out++ = '.';
  write_padded(out, time.microsecond, kMicrosecondDigits);
  return out + time.digits;
}

char* write_datetime(char* out, const DateTime& moment, char separator) {
  out = write_date(out, moment.date);
  *out++ = separator;
  return write_time(out, moment.time);
}

char* write_float(char* out, float number, FloatStyle style) { return write_shortest(out, number, style); }
char* write_float(char* out, double number, FloatStyle style) { return write_shortest(out, number, style); }

}  // namespace binlog
