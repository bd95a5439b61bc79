#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "binlog/value/table.h"
#include "connector/config/encoding_config.h"
#include "connector/encoding/datum.h"

namespace connector {

// A schema of Kafka Connect, less its fields or items.
struct ConnectType {
  enum class Kind : uint8_t { int16, int32, int64, float32, float64, boolean, string, bytes, array, structure };

  Kind kind = Kind::string;
  bool optional = false;
  std::string name;
  int version = 0;
  std::string doc;
  std::vector<std::pair<std::string, std::string>> parameters;
  OwnedDatum default_value;
};

inline constexpr std::string_view kConnectDecimal = "org.apache.kafka.connect.data.Decimal";
inline constexpr std::string_view kConnectDate = "org.apache.kafka.connect.data.Date";
inline constexpr std::string_view kConnectTime = "org.apache.kafka.connect.data.Time";
inline constexpr std::string_view kConnectTimestamp = "org.apache.kafka.connect.data.Timestamp";

// Gives a column the type that Debezium's MySQL connector gives it, and its values that type.
class ColumnCoder {
 public:
  // `is_boolean` makes an integer one.
  ColumnCoder(const binlog::Column& column, const EncodingConfig& config, bool is_boolean);

  const ConnectType& type() const { return type_; }
  // The result may borrow from `scratch`, which must not be the one that `value` borrows from. Throws Unsendable for
  // a value that the type cannot hold.
  Datum convert(const binlog::Value& value, std::string& scratch) const;

 private:
  // What a date or a time is counted in.
  enum class Unit : uint8_t { milliseconds, microseconds, nanoseconds, iso };
  struct Conversion;

  void type_integer(const binlog::Column& column, const EncodingConfig& config, bool is_boolean);
  void type_decimal(uint32_t precision, EncodingConfig::Decimals decimals);
  void type_temporal(binlog::ColumnType type, EncodingConfig::Times times);
  void type_other(const binlog::Column& column, const EncodingConfig& config);
  void set(ConnectType::Kind kind, std::string_view name = "");
  void set_default(const binlog::Column& column);

  ConnectType type_;
  std::string column_;  // its name, for errors
  uint32_t size_;
  uint8_t scale_;
  EncodingConfig::Binaries binaries_;
  Unit unit_ = Unit::milliseconds;
  bool is_time_of_day_ = false;  // a TIME must lie within one day
};

}  // namespace connector
