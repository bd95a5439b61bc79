// ColumnCoder's values.

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <optional>

#include "base/json.h"
#include "connector/encoding/connect_type.h"
#include "connector/format/pieces.h"
#include "connector/format/unsendable.h"
#include "connector/format/value_text.h"

namespace connector {
namespace {

constexpr int64_t kMicrosecondsInDay = 86'400'000'000;

// Nothing for a date that no calendar has, such as one with a zero part.
std::optional<int64_t> days_since_epoch(const binlog::Date& date) {
  const auto day = std::chrono::year(date.year) / date.month / date.day;
  if (date.year == 0 || !day.ok()) return std::nullopt;
  return std::chrono::sys_days(day).time_since_epoch().count();
}

int64_t microseconds_of(const binlog::Time& time) {
  const int64_t seconds = (((int64_t{time.hour} * 60) + time.minute) * 60) + time.second;
  return (time.negative ? -1 : 1) * ((seconds * 1'000'000) + time.microsecond);
}

double nearest_double(std::string_view number) {
  double result = 0;
  std::from_chars(number.begin(), number.end(), result);
  return result;
}

}  // namespace

struct ColumnCoder::Conversion {
  using Kind = ConnectType::Kind;

  const ColumnCoder& coder;
  const Kind kind;
  std::string& scratch;

  Datum operator()(binlog::Null) const { return {}; }
  Datum operator()(const binlog::Text& text) const { return text; }
  Datum operator()(const binlog::Geometry& geometry) const { return geometry; }
  Datum operator()(const binlog::Vector& vector) const { return vector; }
  Datum operator()(float number) const { return kind == Kind::float32 ? Datum(number) : static_cast<double>(number); }
  Datum operator()(double number) const { return kind == Kind::float32 ? Datum(static_cast<float>(number)) : number; }
  Datum operator()(int64_t number) const { return kind == Kind::boolean ? Datum(number != 0) : number; }

  Datum operator()(uint64_t number) const {
    if (kind == Kind::boolean) return number != 0;
    if (kind != Kind::bytes) return number > INT64_MAX ? Datum(number) : static_cast<int64_t>(number);
    if (coder.type_.name == kConnectDecimal) return binlog::Decimal{scratch = fmt::format_int(number).c_str()};
    return binlog::Bytes{scratch.assign(reinterpret_cast<const char*>(&number), (coder.size_ + 7) / 8)};
  }

  Datum operator()(const binlog::Decimal& decimal) const {
    if (kind == Kind::float64) return nearest_double(decimal.text);
    if (kind == Kind::string) return binlog::Text{decimal.text};
    const size_t point = decimal.text.find('.');
    const size_t scale = point == std::string_view::npos ? 0 : decimal.text.size() - point - 1;
    if (scale == coder.scale_) return decimal;
    // The branches of an expression can differ in their scales.
    if (scale > coder.scale_) refuse("has more digits after the point than its schema");
    return binlog::Decimal{
        scratch.assign(decimal.text).append(scale == 0 ? "." : "").append(coder.scale_ - scale, '0')};
  }

  Datum operator()(const binlog::Bytes& bytes) const {
    using Binaries = EncodingConfig::Binaries;
    if (kind == Kind::bytes) return bytes;
    scratch.clear();
    (coder.binaries_ == Binaries::hex ? base::append_hex : base::append_base64)(scratch, bytes.data);
    if (coder.binaries_ == Binaries::base64_url) {
      std::ranges::replace(scratch, '+', '-');
      std::ranges::replace(scratch, '/', '_');
    }
    return binlog::Text{scratch};
  }

  // Truth values and converted numbers come as JSON too.
  Datum operator()(const binlog::Json& json) const {
    if (kind == Kind::boolean) return json.text == "true";
    if (kind == Kind::float64) return nearest_double(json.text);
    scratch.clear();
    append_compact(scratch, json);
    return binlog::Text{scratch};
  }

  Datum operator()(const binlog::Date& date) const {
    const auto days = days_since_epoch(date);
    if (!days) return coder.type_.optional ? Datum() : (*this)(binlog::Date{1970, 1, 1});
    return coder.unit_ == Unit::iso ? iso(date) : *days;
  }

  Datum operator()(const binlog::Time& time) const {
    const int64_t total = microseconds_of(time);
    if (coder.is_time_of_day_ && (total < 0 || total >= kMicrosecondsInDay))
      refuse(R"(is no time of day, which only times = "adaptive" can do without)");
    return coder.unit_ == Unit::iso ? iso(time) : counted(total);
  }

  Datum operator()(const binlog::DateTime& moment) const {
    const auto days = days_since_epoch(moment.date);
    if (!days) return coder.type_.optional ? Datum() : (*this)(binlog::DateTime{{1970, 1, 1}});
    return coder.unit_ == Unit::iso ? iso(moment)
                                    : counted((*days * kMicrosecondsInDay) + microseconds_of(moment.time));
  }

  Datum operator()(binlog::Timestamp instant) const {
    if (instant.utc.date.year == 0 && coder.type_.optional) return {};
    if (instant.utc.date.year == 0) instant.utc.date = {1970, 1, 1};
    scratch.clear();
    append_text(scratch, instant);
    return binlog::Text{scratch};
  }

  Datum counted(int64_t microseconds) const {
    if (coder.unit_ == Unit::milliseconds)
      return int64_t{std::chrono::floor<std::chrono::milliseconds>(std::chrono::microseconds(microseconds)).count()};
    int64_t count = microseconds;
    if (coder.unit_ == Unit::nanoseconds && __builtin_mul_overflow(microseconds, 1000, &count))
      refuse("is too far from 1970 to be counted in nanoseconds");
    return count;
  }

  // Java leaves out the zeros at the end of a fraction.
  Datum iso(const binlog::Value& value) const {
    scratch.clear();
    append_text(scratch, value);
    if (scratch.find('.') != std::string::npos) scratch.erase(scratch.find_last_not_of('0') + 1);
    if (scratch.ends_with('.')) scratch.pop_back();
    return binlog::Text{scratch += 'Z'};
  }

  [[noreturn]] void refuse(std::string_view problem) const {
    throw Unsendable(fmt::format("its {} {}", coder.column_, problem));
  }
};

Datum ColumnCoder::convert(const binlog::Value& value, std::string& scratch) const {
  return std::visit(Conversion{*this, type_.kind, scratch}, value);
}

}  // namespace connector
