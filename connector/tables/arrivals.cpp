#include "connector/tables/arrivals.h"

namespace connector {

void Arrivals::follow(std::span<const Turnover> turnovers) {
  for (const auto& [name, is_left, went_to, is_taken, came_from] : turnovers) {
    if (!is_taken) {
      known_.erase(name);
    } else if (!is_left && announce(name, came_from ? "it was renamed from " + came_from->text() : "it was created")) {
      known_.insert(name);
    }
  }
}

void Arrivals::notice(const binlog::TableName& table) {
  if (known_.insert(table).second)
    announce(table, "the log has rows of it, and the account did not see it at the start");
}

// Returns whether it has logged anything.
bool Arrivals::announce(const binlog::TableName& table, std::string_view cause) const {
  if (options_.purpose != WatchOptions::Purpose::run) return false;
  bool matches = false;
  for (const RuleConfig& rule : options_.config.rules) {
    if (!rule.tables.matches(table, options_.fold_case)) continue;
    spdlog::info("{}: {} starts to match this rule: {}", rule.origin, table.text(), cause);
    matches = true;
  }
  return matches;
}

}  // namespace connector
