#include "connector/encoding/connect_type.h"

#include <fmt/format.h>

#include <charconv>

#include "binlog/value/temporal.h"
#include "binlog/wire/malformed.h"
#include "connector/format/unsendable.h"

namespace connector {
namespace {

using binlog::ColumnType;
using Spelling = binlog::Declaration::Spelling;

template <typename Number>
Number number_in(std::string_view text) {
  Number number{};
  std::from_chars(text.begin(), text.end(), number);
  return number;
}

binlog::Value declared_default(const binlog::Column& column, const std::string& text) {
  const binlog::DateTime epoch{{1970, 1, 1}};
  switch (column.type) {
    case ColumnType::integer:
      if (!column.is_unsigned) return number_in<int64_t>(text);
      [[fallthrough]];
    case ColumnType::bit:
    case ColumnType::year:
      return number_in<uint64_t>(text);
    case ColumnType::float32:
    case ColumnType::float64:
      return number_in<double>(text);
    case ColumnType::decimal:
      return binlog::Decimal{text};
    case ColumnType::date:
      return binlog::parse_date(text);
    case ColumnType::time:
      return binlog::parse_time(text);
    case ColumnType::datetime:
      return text == binlog::kCurrentTime ? epoch : binlog::parse_datetime(text);
    case ColumnType::timestamp:
      if (text != binlog::kCurrentTime && !text.starts_with("0000"))
        return binlog::Timestamp{binlog::parse_datetime(text)};
      return column.nullable ? binlog::Value() : binlog::Timestamp{epoch};
    default:
      const bool is_bytes = column.charset.is_binary() && !column.is_any({ColumnType::enumeration, ColumnType::set});
      return is_bytes ? binlog::Value(binlog::Bytes{text}) : binlog::Text{text};
  }
}

}  // namespace

ColumnCoder::ColumnCoder(const binlog::Column& column, const EncodingConfig& config, bool is_boolean)
    : type_{.optional = column.nullable},
      column_(column.name),
      size_(column.size),
      scale_(column.scale),
      binaries_(config.binaries) {
  using enum ColumnType;
  if (column.type == integer) {
    type_integer(column, config, is_boolean);
  } else if (column.type == decimal) {
    type_decimal(column.size, config.decimals);
  } else if (column.is_any({date, time, datetime})) {
    type_temporal(column.type, config.times);
  } else {
    type_other(column, config);
  }
  set_default(column);
}

void ColumnCoder::set(ConnectType::Kind kind, std::string_view name) {
  type_.kind = kind;
  type_.name = name;
  type_.version = name.empty() ? 0 : 1;
}

void ColumnCoder::type_integer(const binlog::Column& column, const EncodingConfig& config, bool is_boolean) {
  using enum ConnectType::Kind;
  // The result of an expression may have no size.
  const size_t width = column.size == 0 ? sizeof(int64_t) : column.size;
  const size_t bits = (8 * width) + (column.is_unsigned ? 1 : 0);
  set(bits <= 16 ? int16 : bits <= 32 ? int32 : int64);
  if (bits > 64 && config.bigints_as_decimals) type_decimal(20, EncodingConfig::Decimals::bytes);
  if (is_boolean || (config.quirks && column.declared.spelling == Spelling::boolean)) set(boolean);
}

void ColumnCoder::type_decimal(uint32_t precision, EncodingConfig::Decimals decimals) {
  if (decimals == EncodingConfig::Decimals::float64) return set(ConnectType::Kind::float64);
  if (decimals == EncodingConfig::Decimals::string) return set(ConnectType::Kind::string);
  set(ConnectType::Kind::bytes, kConnectDecimal);
  type_.parameters = {{"scale", std::to_string(scale_)}, {"connect.decimal.precision", std::to_string(precision)}};
}

void ColumnCoder::type_temporal(ColumnType type, EncodingConfig::Times times) {
  using enum ConnectType::Kind;
  using enum EncodingConfig::Times;
  const std::string noun = type == ColumnType::date ? "Date" : type == ColumnType::time ? "Time" : "Timestamp";
  is_time_of_day_ = times == connect || times == iso;
  if (times == connect)
    return set(type == ColumnType::datetime ? int64 : int32, "org.apache.kafka.connect.data." + noun);
  if (times == iso) {
    unit_ = Unit::iso;
    return set(string, "io.debezium.time.Iso" + noun);
  }
  if (type == ColumnType::date) return set(int32, "io.debezium.time.Date");
  if (times == adaptive && type == ColumnType::datetime && scale_ <= 3) return set(int64, "io.debezium.time.Timestamp");
  unit_ = times == nanoseconds ? Unit::nanoseconds : Unit::microseconds;
  set(int64, (times == nanoseconds ? "io.debezium.time.Nano" : "io.debezium.time.Micro") + noun);
}

void ColumnCoder::type_other(const binlog::Column& column, const EncodingConfig& config) {
  using Kind = ConnectType::Kind;
  const Spelling spelling = config.quirks ? column.declared.spelling : Spelling::plain;
  switch (column.type) {
    case ColumnType::float32:
      return set(spelling == Spelling::scaled_float ? Kind::float64 : Kind::float32);
    case ColumnType::float64:
      return set(spelling == Spelling::real ? Kind::float32 : Kind::float64);
    case ColumnType::bit:
      if (column.size == 1) return set(Kind::boolean);
      type_.parameters = {{"length", std::to_string(column.size)}};
      return set(Kind::bytes, "io.debezium.data.Bits");
    case ColumnType::year:
      return set(Kind::int32, "io.debezium.time.Year");
    case ColumnType::timestamp:
      return set(Kind::string, "io.debezium.time.ZonedTimestamp");
    case ColumnType::enumeration:
    case ColumnType::set:
      type_.parameters = {{"allowed", fmt::to_string(fmt::join(column.labels, ","))}};
      return set(Kind::string, column.type == ColumnType::set ? "io.debezium.data.EnumSet" : "io.debezium.data.Enum");
    case ColumnType::json:
      return set(Kind::string, "io.debezium.data.Json");
    case ColumnType::geometry:
      type_.doc = column.is_point ? "Geometry (POINT)" : "Geometry";
      return set(Kind::structure,
                 column.is_point ? "io.debezium.data.geometry.Point" : "io.debezium.data.geometry.Geometry");
    case ColumnType::vector:
      return set(Kind::array, "io.debezium.data.FloatVector");
    default:
      return set(column.charset.is_binary() && binaries_ == EncodingConfig::Binaries::bytes ? Kind::bytes
                                                                                            : Kind::string);
  }
}

// A default that the type cannot hold is left out.
void ColumnCoder::set_default(const binlog::Column& column) try {
  const std::optional<std::string>& text = column.declared.default_value;
  if (!text || column.is_any({ColumnType::json, ColumnType::geometry, ColumnType::vector})) return;
  std::string scratch;
  const Datum datum = convert(declared_default(column, *text), scratch);
  if (!std::holds_alternative<uint64_t>(datum)) type_.default_value = OwnedDatum(datum);
} catch (const Unsendable&) {
  return;
} catch (const binlog::Malformed&) {
  return;
}

}  // namespace connector
