#pragma once

#include <cstdint>
#include <limits>
#include <nlohmann/json.hpp>
#include <optional>

namespace binlog {

// A count, an index or an enumerator from a checkpoint; empty unless it is a whole number from 0 to `most`.
// The library's own conversion would cast any number to any type.
template <class T>
std::optional<T> stored_number(const nlohmann::json& json, T most = std::numeric_limits<T>::max()) {
  if (!json.is_number_unsigned() || json.get<uint64_t>() > static_cast<uint64_t>(most)) return std::nullopt;
  return static_cast<T>(json.get<uint64_t>());
}

}  // namespace binlog
