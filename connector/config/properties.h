#pragma once

#include <map>
#include <string>
#include <string_view>

namespace connector {

using Properties = std::map<std::string, std::string>;

// Reads a .properties file as Java does, but in UTF-8. Of two lines with one key, the later counts.
Properties parse_properties(std::string_view text);

}  // namespace connector
