#include "connector/tables/departures.h"

#include <fmt/format.h>

#include <algorithm>

#include "connector/binding/filter.h"

namespace connector {

using binlog::TableName;

Departures::Departures(const WatchOptions& options, const SharedAliases& aliases, Departed departed,
                       const std::stop_token& stop)
    : options_(options), aliases_(aliases), departed_(std::move(departed)), walk_(options.config, stop) {
  std::erase_if(departed_, [&](const auto& entry) { return !is_missed(entry.second, entry.first); });
}

bool Departures::misses(const RuleConfig& rule, const TableName& former, const TableName& now) const {
  const auto takes_over = [&](const RuleConfig& other) {
    return other.identity == rule.identity && other.tables.matches(now, options_.fold_case);
  };
  return !rule.is_changes() && rule.tables.matches(former, options_.fold_case) &&
         std::ranges::none_of(options_.config.rules, takes_over);
}

const Include* Departures::missing_include(const TableName& former, const TableName& now) const {
  for (const RuleConfig& rule : options_.config.rules) {
    for (const Include& include : rule.includes) {
      if (include.table.matches(former, options_.fold_case) && !include.table.matches(now, options_.fold_case))
        return &include;
    }
  }
  return nullptr;
}

bool Departures::is_missed(const TableName& former, const TableName& now) const {
  return missing_include(former, now) != nullptr ||
         std::ranges::any_of(options_.config.rules, [&](const RuleConfig& rule) { return misses(rule, former, now); });
}

bool Departures::follow(const binlog::Effect& effect, std::span<const Turnover> turnovers) {
  if (turnovers.empty() && effect.dropped_databases.empty()) return false;
  const Departed before = departed_;
  for (const Turnover& turnover : turnovers) {
    departed_.erase(turnover.name);
    if (!turnover.came_from) continue;
    const auto earlier = before.find(*turnover.came_from);
    const TableName& former = earlier == before.end() ? *turnover.came_from : earlier->second;
    if (is_missed(former, turnover.name)) departed_[turnover.name] = former;
  }
  std::erase_if(departed_, [&](const auto& entry) {
    const auto takes_name = [&](const Turnover& turnover) {
      return turnover.is_taken && turnover.name == entry.second;
    };
    return std::ranges::any_of(turnovers, takes_name) ||
           std::ranges::count(effect.dropped_databases, entry.first.database) > 0;
  });
  return departed_ != before;
}

void Departures::check_rows(const binlog::Transaction& transaction) {
  const auto& tables = transaction.rows.tables();
  for (size_t index = 0; index < tables.size() && !departed_.empty(); ++index) {
    const auto found = departed_.find(tables[index].definition->name);
    if (found == departed_.end()) continue;
    const auto& [now, former] = *found;
    const std::string cause = fmt::format("{} was renamed to {}, which has got a row", former.text(), now.text());
    if (const Include* include = missing_include(former, now)) {
      options_.refuse(base::Fault(fmt::format("{}: {} that would have been included", include->origin, cause),
                                  fmt::format("write {} as the include's `table`", now.text())));
    }
    for (const RuleConfig& rule : options_.config.rules) {
      if (!misses(rule, former, now) || !would_fire(rule, transaction, index)) continue;
      options_.refuse(
          base::Fault(fmt::format("{}: {} that would have fired", rule.origin, cause),
                      fmt::format("add {} to the rule's `table`, or take {} out", now.text(), former.text())));
    }
  }
}

bool Departures::would_fire(const RuleConfig& rule, const binlog::Transaction& transaction, size_t table) try {
  std::vector<base::ConfigError> doubts;
  const Naming naming{&options_.config, aliases_.get(), options_.fold_case};
  Filter filter(rule.trigger, {naming, rule, *transaction.rows.tables()[table].definition}, doubts);
  walk_.open(transaction);
  walk_.want(table, rule.kind);
  while (const binlog::Change* logged = walk_.next()) {
    const binlog::Change* change = logged->table == table ? walk_.as_seen_by(rule.kind) : nullptr;
    if (change != nullptr && filter.passes(change->before, change->after)) return true;
  }
  return false;
} catch (const base::ConfigError&) {
  return true;  // the table has lost a column of the condition too, so nobody can tell
}

}  // namespace connector
