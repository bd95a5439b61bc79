#pragma once

#include <string>
#include <string_view>

namespace base {

bool is_ascii(std::string_view text);

// A UTF-8 name in lower case, in which the server compares columns and indexes.
std::string lower_case(std::string_view name);

}  // namespace base
