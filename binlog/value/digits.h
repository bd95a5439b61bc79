#pragma once

#include <cstddef>
#include <cstdint>

#include "binlog/value/value.h"

namespace binlog {

// Numbers and times as text. Each function writes at `out` and returns the end of what it wrote.

// Room for any one number or time, with quotes around it.
inline constexpr size_t kDigitsRoom = 48;

// Exactly `width` digits.
inline char* write_padded(char* out, uint32_t number, size_t width) {
  for (size_t at = width; at > 0; number /= 10) out[--at] = static_cast<char>('0' + (number % 10));
  return out + width;
}

// 2025-03-04
char* write_date(char* out, const Date& date);
// -838:59:59.120
char* write_time(char* out, const Time& time);
char* write_datetime(char* out, const DateTime& moment, char separator);

// mysql: 100.0, 0.00001, 1e15, as in a JSON document. java: 100.0, 1.0E-5, 1.0E15.
enum class FloatStyle : uint8_t { mysql, java };

// The fewest digits that read back as the same number, which must be finite.
char* write_float(char* out, float number, FloatStyle style);
char* write_float(char* out, double number, FloatStyle style);

}  // namespace binlog
