#pragma once

#include <string_view>

namespace fuzz {

// Parses an expression, compiles it for a table of every type, and computes it. After a NUL comes the row's text.
void expressions(std::string_view input);

}  // namespace fuzz
