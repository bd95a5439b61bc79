#include "connector/format/converter.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/error.h"
#include "base/utf8.h"
#include "binlog/wire/gtid.h"
#include "connector/config/times.h"
#include "connector/format/value_text.h"

namespace connector {
namespace {

using binlog::ColumnType;
using binlog::Value;
using Kind = Conversion::Kind;

bool suits(Kind kind, const binlog::Column& column) {
  using enum ColumnType;
  const bool is_string = column.is_string();
  switch (kind) {
    case Kind::instant:
    case Kind::local:
    case Kind::epoch_ms:
    case Kind::pattern:
      return column.is_any({date, datetime, timestamp});
    case Kind::number:
      return is_string || column.is_any({integer, decimal, float32, float64, bit, year, enumeration});
    case Kind::boolean:
      return column.is_any({integer, bit});
    case Kind::int32:
    case Kind::int64:
      return is_string || column.is_any({integer, decimal, bit, year});
    case Kind::json:
      return is_string || column.is_any({json});
    case Kind::uuid:
      return is_string && column.charset.is_binary();
    default:
      return true;
  }
}

bool shows_zone(std::string_view pattern) {
  return std::ranges::any_of(std::array{"%z", "%Z", "%Ez", "%E*z", "%:z", "%s"},
                             [&](const char* part) { return pattern.find(part) != std::string_view::npos; });
}

// Binary columns are taken to hold text here.
std::string_view text_of(const Value& value, std::string& scratch) {
  if (const auto* bytes = std::get_if<binlog::Bytes>(&value)) return bytes->data;
  scratch.clear();
  append_text(scratch, value);
  return scratch;
}

std::optional<Value> to_number(std::string_view text) {
  // A zero-filled number is a number too.
  while (text.size() > 1 && text[0] == '0' && text[1] >= '0' && text[1] <= '9') text.remove_prefix(1);
  if (text.find_first_not_of("0123456789+-.eE") != std::string_view::npos || !is_json(text)) return std::nullopt;
  return binlog::Json{text};
}

template <typename Integer>
std::optional<Value> to_big_endian(std::string_view text, std::string& scratch) {
  Integer number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  scratch.assign(reinterpret_cast<const char*>(&number), sizeof number);
  std::ranges::reverse(scratch);
  return binlog::Bytes{scratch};
}

std::optional<Value> to_uuid(std::string_view bytes, std::string& scratch) {
  binlog::Uuid uuid{};
  if (bytes.size() != uuid.size()) return std::nullopt;
  std::ranges::copy(bytes, uuid.begin());
  return binlog::Text{scratch = binlog::uuid_text(uuid)};
}

binlog::DateTime digits_of(const Value& value) {
  if (const auto* date = std::get_if<binlog::Date>(&value)) return {*date};
  if (const auto* instant = std::get_if<binlog::Timestamp>(&value)) return instant->utc;
  return std::get<binlog::DateTime>(value);
}

}  // namespace

bool is_json(std::string_view text) {
  // The parser would pass over a byte order mark, and stop at a NUL.
  return !text.starts_with('\xEF') && text.find('\0') == std::string_view::npos && nlohmann::json::accept(text);
}

Converter::Converter(const ColumnName& name, const binlog::Column& column, const std::string& time_zone)
    : kind_(name.conversion.kind), pattern_(name.conversion.written) {
  if (!suits(kind_, column)) {
    throw base::ConfigError(fmt::format("{}: `{}` does not suit the type of {}", name.origin, pattern_, column.name),
                            "docs/config.md lists the types that each conversion takes");
  }
  const bool is_instant = column.type == ColumnType::timestamp;
  const bool wants_instant =
      kind_ == Kind::instant || kind_ == Kind::epoch_ms || (kind_ == Kind::pattern && shows_zone(pattern_));
  const bool needs_zone = is_instant ? kind_ == Kind::local : wants_instant;
  if (needs_zone && time_zone.empty()) {
    throw base::ConfigError(fmt::format("{}: `{} | {}` depends on a time zone", name.origin, column.name, pattern_),
                            R"(add time_zone = "Asia/Shanghai", or whichever the application uses, to [source])");
  }
  if (time_zone.empty() || (!is_instant && !wants_instant)) return;
  shown_zone_ = *load_time_zone(time_zone);
  if (!is_instant) column_zone_ = shown_zone_;
}

std::optional<Value> Converter::apply(const Value& value, std::string& scratch) const {
  if (std::holds_alternative<binlog::Null>(value)) return value;
  switch (kind_) {
    case Kind::none:
      return value;
    case Kind::number:
      return to_number(text_of(value, scratch));
    case Kind::text: {
      const std::string_view text = text_of(value, scratch);
      return base::is_utf8(text) ? std::optional<Value>(binlog::Text{text}) : std::nullopt;
    }
    case Kind::boolean:
      return binlog::Json{text_of(value, scratch) == "0" ? "false" : "true"};
    case Kind::json: {
      const std::string_view text = text_of(value, scratch);
      return is_json(text) ? std::optional<Value>(binlog::Json{text}) : std::nullopt;
    }
    case Kind::uuid:
      return to_uuid(text_of(value, scratch), scratch);
    case Kind::int32:
      return to_big_endian<int32_t>(text_of(value, scratch), scratch);
    case Kind::int64:
      return to_big_endian<int64_t>(text_of(value, scratch), scratch);
    default:
      return convert_time(value, scratch);
  }
}

Value Converter::convert_time(const Value& value, std::string& scratch) const {
  const auto [date, time] = digits_of(value);
  const cctz::civil_second civil(date.year, date.month, date.day, time.hour, time.minute, time.second);
  if (civil.month() != date.month || civil.day() != date.day) return binlog::Null();
  // Where the clocks change, `pre` is what Java picks: the earlier of two, or as if they had not changed yet.
  const binlog::Instant instant = column_zone_.lookup(civil).pre + std::chrono::microseconds(time.microsecond);
  switch (kind_) {
    case Kind::instant:
      return binlog::Timestamp{utc_date_time(instant, time.digits)};
    case Kind::epoch_ms:
      return int64_t{std::chrono::floor<std::chrono::milliseconds>(instant).time_since_epoch().count()};
    case Kind::local:
      return utc_date_time(instant + std::chrono::seconds(shown_zone_.lookup(instant).offset), time.digits);
    default:
      return binlog::Text{scratch = cctz::format(pattern_, instant, shown_zone_)};
  }
}

}  // namespace connector
