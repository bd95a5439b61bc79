#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>

namespace base {

// Escapes control characters, so that a user's text can neither start a line nor drive a terminal.
inline std::string printable(std::string_view text) {
  std::string out;
  for (const unsigned char c : text) {
    if (c < 0x20 || c == 0x7f) {
      out += fmt::format("\\x{:02x}", c);
    } else {
      out += static_cast<char>(c);
    }
  }
  return out;
}

}  // namespace base
