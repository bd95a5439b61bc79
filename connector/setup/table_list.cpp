#include "connector/setup/table_list.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/words.h"

namespace connector {
namespace {

using Names = std::vector<std::string>;

constexpr size_t kMostFamilies = 12;
constexpr size_t kMostRanges = 4;
constexpr std::string_view kDigits = "0123456789";

std::string without_numbers(std::string_view name) {
  std::string result;
  bool in_number = false;
  for (const char c : name) {
    const bool is_digit = kDigits.find(c) != std::string_view::npos;
    if (!is_digit || !in_number) result += is_digit ? '#' : c;
    in_number = is_digit;
  }
  return result;
}

// Puts t_9 before t_10.
std::string sort_key(std::string_view name) {
  std::string key;
  while (!name.empty()) {
    const size_t digits = std::min(name.find_first_not_of(kDigits), name.size());
    const size_t length = std::max<size_t>(digits, 1);
    key.append(1, static_cast<char>(digits)).append(name.substr(0, length));
    name.remove_prefix(length);
  }
  return key;
}

// The name with its last number one higher.
std::string successor(std::string name) {
  size_t at = name.find_last_of(kDigits);
  if (at == std::string::npos) return name;
  for (; name[at] == '9'; --at) {
    name[at] = '0';
    if (at == 0 || kDigits.find(name[at - 1]) == std::string_view::npos) return name.insert(at, 1, '1');
  }
  ++name[at];
  return name;
}

// "t_0 … t_9" for each run without gaps. Too many runs become one count.
Names ranges_of(Names shards) {
  std::ranges::sort(shards, {}, sort_key);
  Names ranges;
  for (size_t first = 0; first < shards.size();) {
    size_t end = first + 1;
    while (end < shards.size() && shards[end] == successor(shards[end - 1])) ++end;
    const bool is_range = end - first > 2;
    ranges.push_back(is_range ? shards[first] + " … " + shards[end - 1] : shards[first]);
    first = is_range ? end : first + 1;
  }
  if (ranges.size() <= kMostRanges) return ranges;
  return {fmt::format("{} tables from {} to {}", shards.size(), shards.front(), shards.back())};
}

}  // namespace

binlog::TablePattern shard_pattern(const binlog::TableName& table) {
  return {without_numbers(table.database), without_numbers(table.table)};
}

std::string name_tables(const std::vector<binlog::TableName>& tables) {
  std::map<std::string, Names> families;
  for (const binlog::TableName& table : tables) families[shard_pattern(table).text()].push_back(table.text());
  Names parts;
  size_t shown = 0;
  size_t left_out = 0;
  for (const auto& [pattern, shards] : families) {
    if (++shown > kMostFamilies) {
      left_out += shards.size();
    } else {
      std::ranges::copy(ranges_of(shards), std::back_inserter(parts));
    }
  }
  if (left_out > 0) parts.push_back(base::counted(left_out, "more table"));
  return base::listed(parts, "and");
}

}  // namespace connector
