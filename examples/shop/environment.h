#pragma once

#include <cstdlib>
#include <string>

namespace shop {

inline std::string setting(const char* variable, const char* fallback) {
  const char* value = std::getenv(variable);
  return value != nullptr ? value : fallback;
}

}  // namespace shop
