#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "connector/config/encoding_config.h"

// What Java's libraries make of numbers, text and names.
namespace connector {

using UnscaledBytes = std::array<uint8_t, 40>;  // 81 digits take 34

// A decimal's digits as one integer, as BigInteger gives it: big-endian two's complement, in the fewest bytes.
// The result borrows from `bytes`.
std::string_view unscaled(std::string_view decimal, UnscaledBytes& bytes);

// As BigDecimal.toString, which has an exponent below 0.000001.
void append_big_decimal(std::string& out, std::string_view decimal);

// A JSON string as Jackson writes it: escapes are in capitals, and with `splits_pairs` a character beyond U+FFFF is
// two.
void append_jackson_string(std::string& out, std::string_view utf8, bool splits_pairs = true);

// A name as Debezium's adjustment modes leave it. That of a schema keeps its dots.
std::string adjusted_name(std::string_view name, EncodingConfig::Names mode, bool keeps_dots);

}  // namespace connector
