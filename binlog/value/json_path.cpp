#include "binlog/value/json_path.h"

#include <algorithm>
#include <charconv>

#include "binlog/value/json_binary.h"

namespace binlog {
namespace {

[[noreturn]] void unreadable() { throw Malformed("a partial JSON update has an unreadable path"); }

bool accept(ByteReader& in, std::string_view text) {
  if (!in.rest().starts_with(text)) return false;
  in.skip(text.size());
  return true;
}

uint32_t to_number(std::string_view digits, int base) {
  uint32_t number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number, base);
  if (error != std::errc() || end != digits.data() + digits.size()) unreadable();
  return number;
}

std::string_view take_until(ByteReader& in, std::string_view ends) {
  return in.take(std::min(in.rest().find_first_of(ends), in.size()));
}

// The server escapes by number only control characters.
char take_escape(ByteReader& in) {
  if (accept(in, "u00")) return static_cast<char>(to_number(in.take(2), 16));
  const size_t named = kJsonEscapeNames.find(in.take(1));
  if (named == std::string_view::npos) unreadable();
  return kJsonEscaped[named];
}

std::string take_key(ByteReader& in) {
  if (!accept(in, "\"")) return std::string(take_until(in, ".["));
  std::string key;
  while (!accept(in, "\"")) key += accept(in, "\\") ? take_escape(in) : in.take(1)[0];
  return key;
}

JsonStep take_step(ByteReader& in) {
  if (accept(in, ".")) return {take_key(in)};
  if (!accept(in, "[")) unreadable();
  JsonStep step;
  step.from_end = accept(in, "last");
  if (!step.from_end || accept(in, "-")) step.index = to_number(take_until(in, "]"), 10);
  if (!accept(in, "]")) unreadable();
  return step;
}

}  // namespace

std::vector<JsonStep> parse_json_path(std::string_view text) {
  ByteReader in(text);
  if (!accept(in, "$")) unreadable();
  std::vector<JsonStep> path;
  while (!in.empty()) {
    path.push_back(take_step(in));
    check_json_depth(path.size());
  }
  return path;
}

}  // namespace binlog
