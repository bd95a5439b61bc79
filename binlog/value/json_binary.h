#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "binlog/wire/bytes.h"

namespace binlog {

// MySQL's binary JSON (sql-common/json_binary.h). Everything here borrows its bytes and throws Malformed.

// The server stores at most 100 levels.
inline constexpr size_t kMostJsonDepth = 128;
// Throws if `depth` is over the limit.
void check_json_depth(size_t depth);

// The characters that JSON text escapes by name, and their names.
inline constexpr std::string_view kJsonEscaped = "\"\\\b\f\n\r\t";
inline constexpr std::string_view kJsonEscapeNames = "\"\\bfnrt";

enum class JsonType : uint8_t {
  small_object = 0,
  large_object = 1,
  small_array = 2,
  large_array = 3,
  literal = 4,
  int16 = 5,
  uint16 = 6,
  int32 = 7,
  uint32 = 8,
  int64 = 9,
  uint64 = 10,
  float64 = 11,
  string = 12,
  opaque = 15,
};

struct JsonValue {
  JsonType type = JsonType::literal;
  std::string_view bytes;  // all of the value, and no more

  // A type byte and a value. An empty document is JSON's null.
  static JsonValue of_document(std::string_view document);

  bool is_object() const { return type <= JsonType::large_object; }
  bool is_container() const { return type <= JsonType::large_array; }
  // Whether a container with offsets of this width holds it in place of its offset.
  bool is_inline(size_t width) const;
};

// Takes a string's length and its bytes.
std::string_view take_json_string(ByteReader& in);

// Goes through an object or an array. Members may lie anywhere in it, but together they must fit: so overlapping
// offsets cannot make a small document into a large text.
class JsonMembers {
 public:
  explicit JsonMembers(const JsonValue& container);

  // False at the end. In an array `key` is left as it is.
  bool next(std::string_view& key, JsonValue& value);

 private:
  std::string_view from(uint64_t offset) const;

  std::string_view bytes_;
  size_t width_;
  ByteReader keys_{std::string_view()};
  ByteReader values_{std::string_view()};
  ByteReader unclaimed_;
};

}  // namespace binlog
