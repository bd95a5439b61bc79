#pragma once

#include <string>
#include <string_view>

namespace connector::expr {

// Overwrites `hex`, in lower case. `bits` is 224, 256, 384 or 512.
void sha2_hex(int bits, std::string_view bytes, std::string& hex);

}  // namespace connector::expr
