#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/regex.h"

// The settings that let a rule stand in for a Debezium connector. Enumerators are in the order of their keys' choices.
namespace connector {

enum class Encoding : uint8_t { json, connect_json, avro, string };

inline bool has_schema(Encoding encoding) { return encoding == Encoding::connect_json || encoding == Encoding::avro; }

// Matches DATABASE.TABLE.COLUMN, in any letter case.
struct ColumnRegex {
  base::Regex regex;
  std::string origin;
};

// How a rule writes its keys and values.
struct EncodingConfig {
  enum class Decimals : uint8_t { bytes, float64, string };
  enum class Times : uint8_t { adaptive, connect, microseconds, nanoseconds, iso };
  enum class Binaries : uint8_t { bytes, base64, base64_url, hex };
  enum class Names : uint8_t { own, avro, avro_unicode };
  enum class Subjects : uint8_t { topic, record, topic_record };

  bool debezium = false;  // values have Debezium's types, and not the readable ones
  Encoding value = Encoding::json;
  Encoding key = Encoding::json;
  Decimals decimals = Decimals::bytes;
  Times times = Times::adaptive;
  Binaries binaries = Binaries::bytes;
  // JSON has decimals as numbers, and not as their bytes.
  bool has_numeric_keys = false;
  bool has_numeric_values = false;
  bool bigints_as_decimals = false;  // those that are UNSIGNED
  std::vector<ColumnRegex> booleans;
  Names schema_names = Names::own;
  Names field_names = Names::own;
  Subjects subjects = Subjects::topic;  // of values
  bool quirks = false;
  bool context_headers = false;
  bool expands_payload = false;

  bool uses(Encoding encoding) const { return value == encoding || key == encoding; }
};

struct Mask {
  enum class Kind : uint8_t { stars, length, hash };

  std::vector<ColumnRegex> columns;
  Kind kind = Kind::stars;
  size_t count = 0;  // of stars, or of the characters that are kept
  std::string algorithm;
  std::string salt;
  bool hashes_java_object = false;  // the text as Java serialises it, and not its UTF-8
};

// Debezium's ExtractNewRecordState.
struct Flatten {
  enum class Deletes : uint8_t { tombstone, null, drop, rewrite };
  // A member of the envelope, such as `op` or `source.table`, under a name of its own.
  struct Addition {
    std::string member;
    std::string name;
    std::string origin;
  };

  Deletes deletes = Deletes::tombstone;
  std::vector<Addition> fields;
  std::vector<Addition> headers;
};

// Kafka's RegexRouter; or, with the members after `topic`, Debezium's ByLogicalTableRouter.
struct Route {
  enum class Renames : uint8_t { none, key, both };  // the schemas that take the new topic's name

  base::Regex regex;
  std::string topic;
  Renames renames = Renames::none;
  std::string key_field;  // a further member of the key, which has the old topic; may be empty
  std::optional<base::Regex> key_regex;
  std::string key_value;
};

// The settings that only a [[changes]] has.
struct Transforms {
  std::vector<ColumnRegex> keys;
  std::vector<ColumnRegex> included_columns;
  std::vector<ColumnRegex> excluded_columns;
  std::vector<Mask> masks;
  std::optional<Flatten> flatten;
  std::vector<Route> routes;
  bool tombstones = true;

  bool hides_columns() const { return !included_columns.empty() || !excluded_columns.empty() || !masks.empty(); }
};

}  // namespace connector
