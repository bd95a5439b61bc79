#pragma once

#include <algorithm>
#include <string_view>

namespace sinks {

// What Kafka allows in a topic's name.

inline constexpr size_t kLongestTopic = 249;

inline bool is_topic_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '.' || c == '_' || c == '-';
}

inline bool is_legal_topic(std::string_view name) {
  return !name.empty() && name.size() <= kLongestTopic && name != "." && name != ".." &&
         std::ranges::all_of(name, is_topic_character);
}

}  // namespace sinks
