#include "connector/format/value_debezium.h"

#include <bit>
#include <chrono>
#include <optional>
#include <utility>

#include "base/json.h"
#include "binlog/wire/bytes.h"
#include "connector/format/pieces.h"
#include "connector/format/value_json.h"

namespace connector {
namespace {

using binlog::FloatStyle;

// A decimal's digits as one integer, the way Java's BigInteger gives it: big-endian two's complement, in the fewest
// bytes.
void append_unscaled(std::string& out, std::string_view decimal) {
  constexpr size_t kRoom = 40;  // 81 digits take 34 bytes
  std::array<uint8_t, kRoom> bytes{};
  size_t first = kRoom - 1;
  // Takes in up to 16 digits at a time, which with a byte's worth of carry fit 64 bits.
  const auto push = [&](uint64_t factor, uint64_t carry) {
    size_t at = kRoom;
    for (; at > 1 && (at > first || carry != 0); carry >>= 8) {
      carry += bytes[--at] * factor;
      bytes[at] = static_cast<uint8_t>(carry);
    }
    first = at;
  };
  uint64_t factor = 1;
  uint64_t digits = 0;
  for (const char digit : decimal) {
    if (digit < '0') continue;
    digits = (digits * 10) + (digit - '0');
    factor *= 10;
    if (factor == 10'000'000'000'000'000) push(std::exchange(factor, 1), std::exchange(digits, 0));
  }
  push(factor, digits);

  --first;  // for the sign
  if (decimal.starts_with('-')) {
    bool borrowed = false;
    for (size_t at = kRoom; at-- > first; borrowed |= bytes[at] != 0) bytes[at] = borrowed ? ~bytes[at] : -bytes[at];
  }
  while (first + 1 < kRoom && bytes[first] == (bytes[first + 1] < 0x80 ? 0 : 0xff)) ++first;
  append_quoted_base64(out, {reinterpret_cast<const char*>(&bytes[first]), kRoom - first});
}

// Nothing for a date that no calendar has, such as one with a zero part.
std::optional<int64_t> days_since_epoch(const binlog::Date& date) {
  const auto day = std::chrono::year(date.year) / date.month / date.day;
  if (date.year == 0 || !day.ok()) return std::nullopt;
  return std::chrono::sys_days(day).time_since_epoch().count();
}

int64_t microseconds(const binlog::Time& time) {
  const int64_t seconds = (((int64_t{time.hour} * 60) + time.minute) * 60) + time.second;
  return (time.negative ? -1 : 1) * ((seconds * 1'000'000) + time.microsecond);
}

struct DebeziumWriter {
  std::string& out;
  const binlog::Column& column;
  const binlog::Value& value;
  std::string& scratch;

  void operator()(binlog::Null) const { out += "null"; }
  void operator()(int64_t number) const { append_integer(out, number); }
  void operator()(float number) const { append_float(out, number, FloatStyle::java); }
  void operator()(double number) const { append_float(out, number, FloatStyle::java); }
  void operator()(const binlog::Decimal& decimal) const { append_unscaled(out, decimal.text); }
  void operator()(const binlog::Text& text) const { base::append_json_string(out, text.utf8); }
  void operator()(const binlog::Bytes& bytes) const { append_quoted_base64(out, bytes.data); }
  void operator()(const binlog::Vector& vector) const { append_vector(out, vector, FloatStyle::java); }
  void operator()(const binlog::Time& time) const { append_integer(out, microseconds(time)); }

  void operator()(uint64_t number) const {
    if (column.type != binlog::ColumnType::bit) {
      append_integer(out, number);
    } else if (column.size == 1) {
      out += number != 0 ? "true" : "false";
    } else {
      append_quoted_base64(out, {reinterpret_cast<const char*>(&number), (column.size + 7) / 8});
    }
  }

  void operator()(const binlog::Json& json) const {
    scratch.clear();
    append_compact(scratch, json);
    base::append_json_string(out, scratch);
  }

  void operator()(const binlog::Geometry& geometry) const {
    out += '{';
    if (column.is_point && !geometry.wkb.empty()) {
      binlog::ByteReader in(geometry.wkb);
      in.skip(5);  // the byte order, which the server makes little-endian, and the type
      out += R"("x":)";
      (*this)(std::bit_cast<double>(in.u64()));
      out += R"(,"y":)";
      (*this)(std::bit_cast<double>(in.u64()));
      out += ',';
    }
    out += R"("wkb":)";
    append_quoted_base64(out, geometry.wkb);
    out += R"(,"srid":)";
    if (geometry.srid == 0) {
      out += "null";
    } else {
      append_integer(out, geometry.srid);
    }
    out += '}';
  }

  void operator()(const binlog::Date& date) const {
    const auto days = days_since_epoch(date);
    if (!days) return no_date(int64_t{0});
    append_integer(out, *days);
  }

  void operator()(const binlog::DateTime& moment) const {
    const auto days = days_since_epoch(moment.date);
    if (!days) return no_date(int64_t{0});
    const int64_t total = (*days * 86'400'000'000) + microseconds(moment.time);
    append_integer(out, column.scale <= 3 ? total / 1000 : total);
  }

  void operator()(const binlog::Timestamp& instant) const {
    if (instant.utc.date.year == 0) return no_date(binlog::Timestamp{{{1970, 1, 1}, instant.utc.time}});
    append_json(out, value);
  }

  void no_date(const binlog::Value& epoch) const { append_json(out, column.nullable ? binlog::Value() : epoch); }
};

}  // namespace

void append_debezium(std::string& out, const binlog::Column& column, const binlog::Value& value, std::string& scratch) {
  std::visit(DebeziumWriter{out, column, value, scratch}, value);
}

}  // namespace connector
