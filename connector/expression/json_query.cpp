#include "connector/expression/json_query.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "base/json.h"
#include "binlog/client/exact_number.h"
#include "binlog/value/json_text.h"
#include "connector/expression/json_normaliser.h"
#include "connector/expression/syntax.h"

namespace connector::expr {
namespace {

constexpr size_t kSeparator = 2;  // ", " or ": "

bool accept(std::string_view& rest, std::string_view start) {
  if (!rest.starts_with(start)) return false;
  rest.remove_prefix(start.size());
  return true;
}

std::string_view take(std::string_view& rest, size_t size) {
  const std::string_view taken = rest.substr(0, size);
  rest.remove_prefix(taken.size());
  return taken;
}

std::optional<binlog::JsonStep> take_step(std::string_view& rest) {
  binlog::JsonStep step;
  if (accept(rest, ".")) {
    std::string key;
    if (rest.starts_with('"')) {
      if (!take_json_string(rest, key)) return std::nullopt;
    } else {
      key = take(rest, std::ranges::find_if_not(rest, is_word) - rest.begin());
      if (key.empty() || is_digit(key[0])) return std::nullopt;
    }
    base::append_json_string(step.key.emplace(), key);
    return step;
  }
  if (!accept(rest, "[")) return std::nullopt;
  step.from_end = accept(rest, "last");
  if (!step.from_end || accept(rest, "-") || accept(rest, " - ")) {
    const auto [end, error] = std::from_chars(rest.begin(), rest.end(), step.index);
    if (error != std::errc()) return std::nullopt;
    take(rest, end - rest.begin());
  }
  return accept(rest, "]") ? std::optional(step) : std::nullopt;
}

// The index after the string that starts at `at`.
size_t string_end(std::string_view text, size_t at) {
  for (++at; at < text.size() && text[at] != '"'; ++at) {
    if (text[at] == '\\') ++at;
  }
  return at + 1;
}

// The size of the value that `text` starts with.
size_t value_size(std::string_view text) {
  size_t at = 0;
  for (size_t depth = 0; at < text.size();) {
    const char c = text[at];
    if (c == '{' || c == '[') {
      ++depth;
    } else if (c == '}' || c == ']') {
      if (depth-- == 0) break;
    } else if (c == ',' && depth == 0) {
      break;
    }
    at = c == '"' ? string_end(text, at) : at + 1;
  }
  return at;
}

// Each takes and gives the text from a value's start to the document's end, so that only what is passed is read.
std::string_view member(std::string_view rest, std::string_view key) {
  if (!accept(rest, "{")) return {};
  while (rest.starts_with('"')) {
    const bool found = take(rest, string_end(rest, 0)) == key;
    take(rest, kSeparator);
    if (found) return rest;
    take(rest, value_size(rest));
    if (!accept(rest, ", ")) break;
  }
  return {};
}

bool skip_element(std::string_view& rest) {
  take(rest, value_size(rest));
  return accept(rest, ", ");
}

std::string_view element(std::string_view rest, const binlog::JsonStep& step) {
  // Any other value counts as an array of itself.
  if (!accept(rest, "[")) return step.index == 0 ? rest : std::string_view();
  if (rest.starts_with(']')) return {};
  size_t index = step.index;
  if (step.from_end) {
    size_t last = 0;
    for (std::string_view ahead = rest; skip_element(ahead);) ++last;
    if (index > last) return {};
    index = last - index;
  }
  for (; index > 0; --index) {
    if (!skip_element(rest)) return {};
  }
  return rest;
}

double to_double(std::string_view number) {
  double result = 0;
  std::from_chars(number.begin(), number.end(), result);
  return result;
}

}  // namespace

std::optional<JsonPath> read_json_path(std::string_view text) {
  if (!accept(text, "$")) return std::nullopt;
  JsonPath path;
  while (!text.empty()) {
    auto step = take_step(text);
    if (!step) return std::nullopt;
    path.push_back(std::move(*step));
  }
  return path;
}

std::string json_path_text(const JsonPath& path) {
  std::string text = "$";
  for (const binlog::JsonStep& step : path) {
    text += step.key ? '.' + *step.key : fmt::format("[{}{}]", step.from_end ? "last-" : "", step.index);
  }
  return text;
}

std::string_view find_json(std::string_view document, const JsonPath& path) {
  for (const binlog::JsonStep& step : path) document = step.key ? member(document, *step.key) : element(document, step);
  return document.substr(0, value_size(document));
}

std::string_view unquote_json(std::string_view value, std::string& scratch) {
  if (!value.starts_with('"')) return value;
  if (value.find('\\') == std::string_view::npos) return value.substr(1, value.size() - 2);
  take_json_string(value, scratch);
  return scratch;
}

JsonRank json_rank(std::string_view value) {
  switch (value.empty() ? 'n' : value[0]) {
    case 'n':
      return JsonRank::null;
    case '"':
      return JsonRank::string;
    case '{':
      return JsonRank::object;
    case '[':
      return JsonRank::array;
    case 't':
    case 'f':
      return JsonRank::boolean;
    default:
      return JsonRank::number;
  }
}

// The server, too, compares a double with an exact number by its shortest digits.
int compare_json_numbers(std::string_view a, std::string_view b) {
  binlog::ExactNumber left;
  binlog::ExactNumber right;
  if (left.parse(a) && right.parse(b)) return left.compare(right);
  return static_cast<int>(to_double(a) > to_double(b)) - static_cast<int>(to_double(a) < to_double(b));
}

bool equal_json(std::string_view a, std::string_view b) {
  const auto is_number = [](std::string_view rest) { return rest[0] == '-' || is_digit(rest[0]); };
  const auto take_token = [](std::string_view& rest) { return take(rest, rest[0] == '"' ? string_end(rest, 0) : 1); };
  while (!a.empty() && !b.empty()) {
    if (is_number(a) && is_number(b)) {
      if (compare_json_numbers(take(a, value_size(a)), take(b, value_size(b))) != 0) return false;
    } else if (take_token(a) != take_token(b)) {
      return false;
    }
  }
  return a.empty() && b.empty();
}

}  // namespace connector::expr
