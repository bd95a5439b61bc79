#pragma once

#include <string>
#include <string_view>

#include "base/hash.h"

namespace base {

// 128 random bits, in hexadecimal.
std::string new_secret();

// Without the secret, trying values does not tell which bytes it was made from. Its values must never change.
Hash hash_with_secret(std::string_view secret, std::string_view bytes);

}  // namespace base
