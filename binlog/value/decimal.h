#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace binlog {

// MySQL's packed DECIMAL (mysys/decimal.cc): nine digits in four bytes, and what is left over in fewer.

// Throws Malformed unless a decimal can have this precision and scale.
void check_decimal(size_t precision, size_t scale);

// The others need a precision and a scale that have passed that check.
size_t decimal_size(size_t precision, size_t scale);
// Appends -12.30. Throws Malformed.
void append_decimal(std::string& out, std::string_view packed, size_t precision, size_t scale);

}  // namespace binlog
