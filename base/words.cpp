#include "base/words.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstdint>
#include <numeric>

#include "base/error.h"

namespace base {
namespace {

constexpr size_t kMostListed = 20;

std::string plain(std::string_view text) {
  std::string result = lower_case(trim(text));
  std::ranges::replace(result, '-', '_');
  return result;
}

// Insertions, deletions, replacements and swaps of neighbours.
size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> older(b.size() + 1);
  std::vector<size_t> old(b.size() + 1);
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    older.swap(old);
    old.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) row[j] = std::min(row[j], older[j - 2] + 1);
    }
  }
  return row.back();
}

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (size_t start = 0; start <= text.size();) {
    const size_t end = std::min(text.find(separator, start), text.size());
    pieces.push_back(text.substr(start, end - start));
    start = end + 1;
  }
  return pieces;
}

std::string nearest(std::string_view typed, std::span<const std::string> names) {
  const std::string wanted = plain(typed);
  std::string best;
  size_t best_distance = std::clamp<size_t>(wanted.size() / 3, 1, 4) + 1;
  for (const std::string& name : names) {
    if (wanted.size() >= name.size() + best_distance) continue;
    if (const size_t distance = edit_distance(wanted, plain(name)); distance < best_distance) {
      best = name;
      best_distance = distance;
    }
  }
  return best;
}

std::string suggest(std::string_view typed, std::span<const std::string> names) {
  if (const std::string name = nearest(typed, names); !name.empty()) return fmt::format("did you mean `{}`?", name);
  return fmt::format("use one of {}{}", fmt::join(names.first(std::min(names.size(), kMostListed)), ", "),
                     names.size() > kMostListed ? ", ..." : "");
}

size_t choose(std::string_view typed, const std::vector<std::string>& choices, std::string_view subject) {
  const auto found = std::ranges::find(choices, plain(typed), plain);
  if (found == choices.end())
    throw ConfigError(fmt::format("{} has an unknown value", subject), suggest(typed, choices));
  return found - choices.begin();
}

std::optional<std::string> from_hex(std::string_view digits) {
  if (digits.size() % 2 != 0) return std::nullopt;
  std::string bytes;
  for (const char* at = digits.begin(); at != digits.end(); at += 2) {
    uint8_t byte = 0;
    if (std::from_chars(at, at + 2, byte, 16).ptr != at + 2) return std::nullopt;
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

std::string counted(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string listed(const std::vector<std::string>& items, std::string_view conjunction) {
  std::string text;
  for (size_t i = 0; i < items.size(); ++i) {
    if (i > 0) text += i + 1 < items.size() ? ", " : fmt::format(" {} ", conjunction);
    text += items[i];
  }
  return text;
}

std::string shell_word(std::string_view text) {
  const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || (c >= '-' && c <= ':'); };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string(text);
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? R"('\'')" : std::string(1, c);
  return word + '\'';
}

}  // namespace base
