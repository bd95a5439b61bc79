#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace binlog {

// One step of a path: .key, [2] or [last-2].
struct JsonStep {
  std::optional<std::string> key;
  uint32_t index = 0;
  bool from_end = false;
};

// Reads a path without wildcards, as the server writes it in a partial update. Throws Malformed.
std::vector<JsonStep> parse_json_path(std::string_view text);

}  // namespace binlog
