#pragma once

#include <cstdint>
#include <iosfwd>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace support {

// A message as a consumer gets it, from any sink.
struct Message {
  std::string topic;
  std::string key;
  std::map<std::string, std::string> headers;
  std::optional<std::string> value;  // empty for a tombstone
  int32_t partition = 0;

  bool operator==(const Message&) const = default;
  // The JSON text at a pointer into the value, such as "/after/id".
  std::string at(const std::string& pointer) const;
};

using Messages = std::vector<Message>;

std::ostream& operator<<(std::ostream& out, const Message& message);

// Reads what `file:` and `stdout:` write, leaving out an unfinished last line. Values keep their exact JSON text.
Messages parse_lines(std::string_view text);

// One part of each message. A tombstone's value reads as "null".
std::vector<std::string> keys(const Messages& messages);
std::vector<std::string> values(const Messages& messages);
std::vector<std::string> values_at(const Messages& messages, const std::string& pointer);
std::vector<std::string> headers(const Messages& messages, const std::string& name);

// "first", ..., "last": the keys of a run of orders.
std::vector<std::string> numbers(int64_t first, int64_t last);

}  // namespace support
