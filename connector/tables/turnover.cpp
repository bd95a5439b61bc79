#include "connector/tables/turnover.h"

#include <algorithm>
#include <map>
#include <ranges>

namespace connector {
namespace {

using binlog::TableName;

constexpr size_t kLongestName = 64;

// gh-ost and pt-osc put _ before the name, pt-osc several if need be, and gh-ost cuts a name that would be too long.
bool is_copy_of(const TableName& copy, const TableName& table) {
  std::string_view stem = copy.table;
  if (copy.database != table.database || !stem.starts_with('_')) return false;
  if (!stem.ends_with("_gho") && !stem.ends_with("_new")) return false;
  stem.remove_suffix(4);
  while (stem.starts_with('_')) {
    stem.remove_prefix(1);
    if (stem == table.table || (copy.table.size() >= kLongestName && table.table.starts_with(stem))) return true;
  }
  return false;
}

bool is_online_swap(const Turnover& turnover) {
  if (!turnover.went_to || !turnover.came_from || !is_copy_of(*turnover.came_from, turnover.name)) return false;
  const std::string& old = turnover.went_to->table;
  return old.starts_with('_') && (old.ends_with("_del") || old.ends_with("_old"));
}

}  // namespace

std::vector<Turnover> turnovers_of(const binlog::Effect& effect) {
  std::map<TableName, Turnover> by_name;
  for (const auto& [from, to] : effect.successions) {
    std::optional<TableName> origin;
    if (from) {
      Turnover& left = by_name.try_emplace(*from, Turnover{*from, true}).first->second;
      origin = std::exchange(left.is_taken, false) ? std::exchange(left.came_from, {}) : from;
    }
    if (!to) continue;
    Turnover& taken = by_name.try_emplace(*to, Turnover{*to}).first->second;
    taken.is_taken = true;
    taken.came_from = origin;
  }
  for (const auto& [name, turnover] : by_name) {
    if (turnover.came_from) by_name.at(*turnover.came_from).went_to = name;
  }

  for (auto& [name, turnover] : by_name) {
    if (is_online_swap(turnover)) {
      by_name.at(*turnover.came_from).went_to.reset();
      by_name.at(*turnover.went_to) = {};
      turnover = {};
    }
    if (turnover.came_from == name) turnover = {};
  }
  std::vector<Turnover> turnovers;
  std::ranges::copy_if(by_name | std::views::values, std::back_inserter(turnovers),
                       [](const Turnover& turnover) { return turnover.is_left || turnover.is_taken; });
  return turnovers;
}

}  // namespace connector
