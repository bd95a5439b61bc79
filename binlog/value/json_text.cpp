#include "binlog/value/json_text.h"

#include <fmt/format.h>
#include <openssl/evp.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <iterator>

#include "base/json.h"
#include "binlog/value/decimal.h"
#include "binlog/value/digits.h"
#include "binlog/value/field_type.h"
#include "binlog/value/json_binary.h"
#include "binlog/value/temporal.h"

// Follows wrapper_to_string in MySQL's sql-common/json_dom.cc.
namespace binlog {
namespace {

template <typename Integer>
void append_integer(std::string& out, ByteReader in) {
  const fmt::format_int text(static_cast<Integer>(in.little_endian(sizeof(Integer))));
  out.append(text.data(), text.size());
}

void append_double(std::string& out, ByteReader in) {
  const auto number = std::bit_cast<double>(in.u64());
  if (!std::isfinite(number)) throw Malformed("a JSON number is not finite");
  std::array<char, kDigitsRoom> text;
  out.append(text.data(), write_float(text.data(), number, FloatStyle::mysql));
}

void append_literal(std::string& out, ByteReader in) {
  constexpr std::array<std::string_view, 3> kLiterals = {"null", "true", "false"};
  const uint8_t literal = in.u8();
  if (literal >= kLiterals.size()) throw Malformed("a JSON literal is unknown");
  out += kLiterals[literal];
}

void append_temporal(std::string& out, FieldType type, int64_t packed) {
  std::array<char, kDigitsRoom> text;
  char* const end = type == FieldType::time   ? write_time(text.data(), unpack_time(packed))
                    : type == FieldType::date ? write_date(text.data(), unpack_datetime(packed).date)
                                              : write_datetime(text.data(), unpack_datetime(packed), ' ');
  base::append_json_string(out, {text.data(), end});
}

// The server breaks base64 into lines of 76 characters.
void append_bytes(std::string& out, FieldType type, ByteReader in) {
  constexpr size_t kLineBytes = 57;
  fmt::format_to(std::back_inserter(out), "\"base64:type{}:", static_cast<int>(type));
  while (!in.empty()) {
    const std::string_view bytes = in.take(std::min(in.size(), kLineBytes));
    std::array<unsigned char, (kLineBytes / 3 * 4) + 1> line;
    const int size = EVP_EncodeBlock(line.data(), reinterpret_cast<const unsigned char*>(bytes.data()),
                                     static_cast<int>(bytes.size()));
    out.append(line.begin(), line.begin() + size);
    if (!in.empty()) out += "\\n";
  }
  out += '"';
}

// A value of an SQL type that JSON lacks.
void append_opaque(std::string& out, ByteReader in) {
  const auto type = static_cast<FieldType>(in.u8());
  ByteReader data(take_json_string(in));
  switch (type) {
    case FieldType::decimal: {
      const uint8_t precision = data.u8();
      const uint8_t scale = data.u8();
      check_decimal(precision, scale);
      return append_decimal(out, data.rest(), precision, scale);
    }
    case FieldType::date:
    case FieldType::time:
    case FieldType::datetime:
    case FieldType::timestamp:
      return append_temporal(out, type, static_cast<int64_t>(data.u64()));
    default:
      return append_bytes(out, type, data);
  }
}

void append_value(std::string& out, const JsonValue& value, size_t depth);

void append_container(std::string& out, const JsonValue& container, size_t depth) {
  check_json_depth(depth);
  out += container.is_object() ? '{' : '[';
  JsonMembers members(container);
  std::string_view key;
  JsonValue value;
  for (bool first = true; members.next(key, value); first = false) {
    if (!first) out += ", ";
    if (container.is_object()) {
      base::append_json_string(out, key);
      out += ": ";
    }
    append_value(out, value, depth);
  }
  out += container.is_object() ? '}' : ']';
}

void append_value(std::string& out, const JsonValue& value, size_t depth) {
  ByteReader in(value.bytes);
  switch (value.type) {
    case JsonType::small_object:
    case JsonType::large_object:
    case JsonType::small_array:
    case JsonType::large_array:
      return append_container(out, value, depth + 1);
    case JsonType::literal:
      return append_literal(out, in);
    case JsonType::int16:
      return append_integer<int16_t>(out, in);
    case JsonType::uint16:
      return append_integer<uint16_t>(out, in);
    case JsonType::int32:
      return append_integer<int32_t>(out, in);
    case JsonType::uint32:
      return append_integer<uint32_t>(out, in);
    case JsonType::int64:
      return append_integer<int64_t>(out, in);
    case JsonType::uint64:
      return append_integer<uint64_t>(out, in);
    case JsonType::float64:
      return append_double(out, in);
    case JsonType::string:
      return base::append_json_string(out, take_json_string(in));
    case JsonType::opaque:
      return append_opaque(out, in);
  }
}

}  // namespace

void append_json_text(std::string& out, std::string_view document) {
  append_value(out, JsonValue::of_document(document), 0);
}

}  // namespace binlog
