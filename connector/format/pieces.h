#pragma once

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <cmath>
#include <concepts>
#include <string>
#include <string_view>

#include "binlog/value/digits.h"

namespace connector {

// Pieces of JSON that the formats share.

// Appends what `write` puts into binlog::kDigitsRoom characters; it returns their end.
void append_written(std::string& out, auto write) {
  std::array<char, binlog::kDigitsRoom> text;
  out.append(text.data(), write(text.data()) - text.data());
}

void append_integer(std::string& out, std::integral auto number) {
  append_written(out, [&](char* at) { return std::to_chars(at, at + binlog::kDigitsRoom, number).ptr; });
}

// JSON has no infinity and no NaN, which a vector or a point can be made to hold: they are null.
void append_float(std::string& out, std::floating_point auto number, binlog::FloatStyle style) {
  if (std::isfinite(number)) {
    append_written(out, [&](char* at) { return binlog::write_float(at, number, style); });
  } else {
    out += "null";
  }
}

void append_vector(std::string& out, const binlog::Vector& vector, binlog::FloatStyle style);
void append_quoted_base64(std::string& out, std::string_view bytes);
// Without the spaces between its tokens.
void append_compact(std::string& out, const binlog::Json& json);

}  // namespace connector
