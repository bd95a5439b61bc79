#include "connector/config/properties.h"

#include <algorithm>
#include <charconv>
#include <utility>
#include <vector>

#include "base/utf8.h"

namespace connector {
namespace {

constexpr std::string_view kPropertyBlanks = " \t\f";

std::string_view without_leading_blanks(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(kPropertyBlanks), text.size()));
}

// Without comments and empty lines. A line that ends in a backslash goes on in the next.
std::vector<std::string> logical_lines(std::string_view text) {
  std::vector<std::string> lines;
  for (bool goes_on = false; !text.empty();) {
    const size_t end = std::min(text.find_first_of("\r\n"), text.size());
    const std::string_view line = without_leading_blanks(text.substr(0, end));
    text.remove_prefix(std::min(end + (text.substr(end).starts_with("\r\n") ? 2 : 1), text.size()));
    if (!goes_on && (line.empty() || line.front() == '#' || line.front() == '!')) continue;
    (goes_on ? lines.back() : lines.emplace_back()) += line;
    goes_on = (line.size() - (line.find_last_not_of('\\') + 1)) % 2 == 1;
    if (goes_on) lines.back().pop_back();
  }
  return lines;
}

std::string unescaped(std::string_view text) {
  constexpr std::string_view kLetters = "tnrf";
  constexpr std::string_view kMeanings = "\t\n\r\f";
  constexpr size_t kUnitDigits = 4;
  std::string result;
  std::u16string units;  // two escapes can be one character
  for (size_t at = 0; at < text.size(); ++at) {
    const bool is_escape = text[at] == '\\' && at + 1 < text.size();
    if (is_escape) ++at;
    const std::string_view digits = text.substr(at + 1, kUnitDigits);
    if (uint16_t unit = 0; is_escape && text[at] == 'u' && digits.size() == kUnitDigits &&
                           std::from_chars(digits.begin(), digits.end(), unit, 16).ptr == digits.end()) {
      units += static_cast<char16_t>(unit);
      at += kUnitDigits;
      continue;
    }
    result += base::to_utf8(std::exchange(units, {}));
    const size_t letter = is_escape ? kLetters.find(text[at]) : std::string_view::npos;
    result += letter == std::string_view::npos ? text[at] : kMeanings[letter];
  }
  return result + base::to_utf8(units);
}

}  // namespace

Properties parse_properties(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  Properties properties;
  for (const std::string& whole : logical_lines(text)) {
    const std::string_view line = whole;
    size_t end = 0;
    while (end < line.size() && std::string_view("=: \t\f").find(line[end]) == std::string_view::npos)
      end = std::min(end + (line[end] == '\\' ? 2 : 1), line.size());
    std::string_view value = without_leading_blanks(line.substr(end));
    if (value.starts_with('=') || value.starts_with(':')) value = without_leading_blanks(value.substr(1));
    properties[unescaped(line.substr(0, end))] = unescaped(value);
  }
  return properties;
}

}  // namespace connector
