#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace connector {

// "1 row", "2 rows".
inline std::string counted(size_t count, std::string_view noun) {
  return std::to_string(count).append(1, ' ').append(noun).append(count == 1 ? "" : "s");
}

// "a, b and c".
inline std::string listed(const std::vector<std::string>& items, std::string_view conjunction) {
  std::string text;
  for (size_t i = 0; i < items.size(); ++i) {
    if (i > 0) text += i + 1 < items.size() ? ", " : ' ' + std::string(conjunction) + ' ';
    text += items[i];
  }
  return text;
}

}  // namespace connector
