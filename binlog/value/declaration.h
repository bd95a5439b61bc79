#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace binlog {

// The default of a column that takes the time of its row's insert.
inline constexpr std::string_view kCurrentTime = "CURRENT_TIMESTAMP";

// What DDL says of a column, beside its name, its type and whether it can be NULL.
struct Declaration {
  // The server forgets `boolean` and `real`, so only the statement itself tells them. The last three are CHAR
  // columns to us, which the log has as bytes.
  enum class Spelling : uint8_t { plain, tinyint1, boolean, real, scaled_float, uuid, inet4, inet6 };

  Spelling spelling = Spelling::plain;
  bool is_unsigned = false;
  bool is_point = false;
  uint32_t size = 0;  // a decimal's precision, a BIT's bits, or the characters of a CHAR or VARCHAR
  uint8_t scale = 0;  // of a decimal, of seconds, or of FLOAT(M,D) and DOUBLE(M,D)
  // As the server prints such a value; BIT and YEAR are numbers, and binary strings are their bytes. Empty for none,
  // for NULL, and for an expression.
  std::optional<std::string> default_value;

  bool is_logged_as_bytes() const { return spelling >= Spelling::uuid; }
  bool operator==(const Declaration&) const = default;
};

}  // namespace binlog
