#pragma once

#include <cstdint>
#include <string_view>
#include <variant>

namespace binlog {

struct Null {};
struct Decimal {
  std::string_view text;  // at the column's scale: -12.30
};
struct Text {
  std::string_view utf8;  // ENUM and SET too, as the server prints them
};
struct Bytes {
  std::string_view data;
};
struct Json {
  std::string_view text;  // as the server prints it: {"a": [1, 2]}
};
struct Geometry {
  uint32_t srid = 0;
  std::string_view wkb;
};
struct Vector {
  std::string_view floats;  // little-endian float32s
};
// Any part may be zero.
struct Date {
  uint16_t year = 0;
  uint8_t month = 0;
  uint8_t day = 0;
};
// A duration of up to 838 hours, or a time of day.
struct Time {
  bool negative = false;
  uint16_t hour = 0;
  uint8_t minute = 0;
  uint8_t second = 0;
  uint8_t digits = 0;  // of the fraction, as the column declares
  uint32_t microsecond = 0;
};
// A DATETIME, which has no zone.
struct DateTime {
  Date date;
  Time time;
};
// A TIMESTAMP: an instant.
struct Timestamp {
  DateTime utc;
};

// One column of one row. Signed integers are int64_t; unsigned ones, YEAR and BIT are uint64_t.
// Its views borrow from the Row and from the scratch string that it was read with.
using Value = std::variant<Null, int64_t, uint64_t, float, double, Decimal, Text, Bytes, Json, Geometry, Vector, Date,
                           Time, DateTime, Timestamp>;

}  // namespace binlog
