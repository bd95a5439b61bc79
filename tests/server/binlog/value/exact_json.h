#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace support {

// One spelling for each JSON value, so that texts can be compared: members keep their order, and a number becomes a
// string of its exact value, such as "#199e-1". Throws unless `text` is JSON in valid UTF-8.
std::string exact_json(std::string_view text);

// The same for the value of each member of an object.
std::vector<std::string> exact_members(std::string_view object);

}  // namespace support
