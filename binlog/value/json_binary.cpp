#include "binlog/value/json_binary.h"

#include <string>

namespace binlog {
namespace {

constexpr size_t kKeyLengthSize = 2;

size_t offset_width(JsonType type) { return type == JsonType::large_object || type == JsonType::large_array ? 4 : 2; }

// The size of the value that `bytes` start with.
uint64_t value_size(JsonType type, std::string_view bytes) {
  ByteReader in(bytes);
  switch (type) {
    case JsonType::small_object:
    case JsonType::large_object:
    case JsonType::small_array:
    case JsonType::large_array:
      in.skip(offset_width(type));
      return in.little_endian(offset_width(type));
    case JsonType::literal:
      return 1;
    case JsonType::int16:
    case JsonType::uint16:
      return 2;
    case JsonType::int32:
    case JsonType::uint32:
      return 4;
    case JsonType::int64:
    case JsonType::uint64:
    case JsonType::float64:
      return 8;
    case JsonType::opaque:
      in.skip(1);
      [[fallthrough]];
    case JsonType::string:
      take_json_string(in);
      return bytes.size() - in.size();
  }
  throw Malformed("a JSON value has an unknown type");
}

JsonValue first_value(JsonType type, std::string_view bytes) {
  return {type, ByteReader(bytes).take(value_size(type, bytes))};
}

}  // namespace

void check_json_depth(size_t depth) {
  if (depth > kMostJsonDepth) {
    throw Malformed("a JSON document has more than " + std::to_string(kMostJsonDepth) + " levels");
  }
}

JsonValue JsonValue::of_document(std::string_view document) {
  if (document.empty()) return {JsonType::literal, std::string_view("\0", 1)};
  return first_value(static_cast<JsonType>(document[0]), document.substr(1));
}

bool JsonValue::is_inline(size_t width) const {
  return type >= JsonType::literal && type <= (width == 4 ? JsonType::uint32 : JsonType::uint16);
}

std::string_view take_json_string(ByteReader& in) {
  uint64_t size = 0;
  for (int shift = 0; shift < 35; shift += 7) {
    const uint8_t byte = in.u8();
    size |= uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return in.take(size);
  }
  throw Malformed("a JSON string's length has no end");
}

JsonMembers::JsonMembers(const JsonValue& container)
    : bytes_(container.bytes), width_(offset_width(container.type)), unclaimed_(bytes_) {
  const uint64_t count = unclaimed_.little_endian(width_);
  unclaimed_.skip(width_);
  if (container.is_object()) keys_ = ByteReader(unclaimed_.take(count * (width_ + kKeyLengthSize)));
  values_ = ByteReader(unclaimed_.take(count * (1 + width_)));
}

bool JsonMembers::next(std::string_view& key, JsonValue& value) {
  if (values_.empty()) return false;
  if (!keys_.empty()) {
    ByteReader text(from(keys_.little_endian(width_)));
    key = text.take(keys_.little_endian(kKeyLengthSize));
    unclaimed_.skip(key.size());
  }
  value.type = static_cast<JsonType>(values_.u8());
  if (value.is_inline(width_)) {
    value = first_value(value.type, values_.take(width_));
  } else {
    value = first_value(value.type, from(values_.little_endian(width_)));
    unclaimed_.skip(value.bytes.size());
  }
  return true;
}

std::string_view JsonMembers::from(uint64_t offset) const {
  ByteReader in(bytes_);
  in.skip(offset);
  return in.rest();
}

}  // namespace binlog
