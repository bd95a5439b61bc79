#include "connector/encoding/java.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/json.h"
#include "base/utf8.h"

namespace connector {

std::string_view unscaled(std::string_view decimal, UnscaledBytes& bytes) {
  constexpr size_t kRoom = sizeof bytes;
  bytes = {};
  size_t first = kRoom - 1;
  // Takes in up to 16 digits at a time, which with a byte's worth of carry fit 64 bits.
  const auto push = [&](uint64_t factor, uint64_t carry) {
    size_t at = kRoom;
    for (; at > 1 && (at > first || carry != 0); carry >>= 8) {
      carry += bytes[--at] * factor;
      bytes[at] = static_cast<uint8_t>(carry);
    }
    first = at;
  };
  uint64_t factor = 1;
  uint64_t digits = 0;
  for (const char digit : decimal) {
    if (digit < '0') continue;
    digits = (digits * 10) + (digit - '0');
    factor *= 10;
    if (factor == 10'000'000'000'000'000) push(std::exchange(factor, 1), std::exchange(digits, 0));
  }
  push(factor, digits);

  --first;  // for the sign
  if (decimal.starts_with('-')) {
    bool borrowed = false;
    for (size_t at = kRoom; at-- > first; borrowed |= bytes[at] != 0) bytes[at] = borrowed ? ~bytes[at] : -bytes[at];
  }
  while (first + 1 < kRoom && bytes[first] == (bytes[first + 1] < 0x80 ? 0 : 0xff)) ++first;
  return {reinterpret_cast<const char*>(&bytes[first]), kRoom - first};
}

void append_big_decimal(std::string& out, std::string_view decimal) {
  constexpr std::string_view kSmall = "0.000000";
  const std::string_view digits = decimal.substr(decimal.starts_with('-') ? 1 : 0);
  if (!digits.starts_with(kSmall) || digits == kSmall) return void(out += decimal);
  const size_t first = std::min(digits.find_first_not_of("0."), digits.size() - 1);
  const std::string_view rest = digits.substr(first + 1);
  fmt::format_to(std::back_inserter(out), "{}{}{}{}E-{}", decimal.starts_with('-') ? "-" : "", digits[first],
                 rest.empty() ? "" : ".", rest, first - 1);
}

void append_jackson_string(std::string& out, std::string_view utf8, bool splits_pairs) {
  const auto differs = [&](unsigned char byte) {
    return byte < 0x20 ? byte == 0x0B || byte > '\r' : splits_pairs && byte >= 0xF0;
  };
  auto special = std::ranges::find_if(utf8, differs);
  base::append_json_string(out, {utf8.begin(), special});
  while (special != utf8.end()) {
    out.pop_back();
    const auto after = std::min(special + (static_cast<unsigned char>(*special) < 0x20 ? 1 : 4), utf8.end());
    for (const char16_t unit : base::to_utf16({special, after}))
      fmt::format_to(std::back_inserter(out), "\\u{:04X}", static_cast<unsigned>(unit));
    special = std::find_if(after, utf8.end(), differs);
    const size_t quote = out.size();
    base::append_json_string(out, {after, special});
    out.erase(quote, 1);
  }
}

std::string adjusted_name(std::string_view name, EncodingConfig::Names mode, bool keeps_dots) {
  if (mode == EncodingConfig::Names::own) return std::string(name);
  const bool spells_out = mode == EncodingConfig::Names::avro_unicode;
  std::string adjusted;
  for (const char16_t unit : base::to_utf16(name)) {
    const bool is_letter = (unit >= 'a' && unit <= 'z') || (unit >= 'A' && unit <= 'Z') || (unit == '_' && !spells_out);
    const bool is_digit = unit >= '0' && unit <= '9';
    if (is_letter || (!adjusted.empty() && (is_digit || (unit == '.' && keeps_dots)))) {
      adjusted += static_cast<char>(unit);
    } else if (spells_out) {
      adjusted += fmt::format("_u{}{:x}", unit <= 0xFF ? "00" : "", static_cast<unsigned>(unit));
    } else {
      adjusted += is_digit ? std::string{'_', static_cast<char>(unit)} : "_";
    }
  }
  return adjusted;
}

}  // namespace connector
