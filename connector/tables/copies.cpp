#include "connector/tables/copies.h"

#include <fmt/format.h>

#include <algorithm>

#include "connector/rules/compile.h"

namespace connector {

using binlog::TableName;
using Purpose = WatchOptions::Purpose;

Copies::Copies(const WatchOptions& options, const std::set<TableName>& filled) : options_(options), filled_(filled) {
  for (const TableName& table : filled) {
    if (const RuleConfig* rule = rule_for(table))
      topics_[topic_key(*rule, table)][topic_of(*rule, table).intent].insert(table);
  }
}

void Copies::refuse_clashes(const WatchOptions& options, std::span<const TableName> tables) {
  Copies copies(options, {});
  for (const TableName& table : tables) {
    const RuleConfig* rule = copies.rule_for(table);
    if (rule == nullptr) continue;
    if (const TableName* other = copies.sharer(*rule, table, false)) options.refuse(copies.clash(*rule, table, *other));
    copies.add({&table, 1});
  }
}

void Copies::add(std::span<const TableName> tables) {
  TableUpdate unused;
  for (const TableName& table : tables) {
    if (const RuleConfig* rule = rule_for(table)) fill(*rule, table, unused);
  }
}

const RuleConfig* Copies::rule_for(const TableName& table) const {
  return changes_rule_for(options_.config, table, options_.fold_case);
}

ChangeTopic Copies::topic_of(const RuleConfig& rule, const TableName& table) const {
  return change_topic(options_.config, rule, table, options_.fold_case);
}

std::string Copies::topic_key(const RuleConfig& rule, const TableName& table) const {
  const sinks::Driver& sink = *options_.config.sink.driver;
  std::string key = topic_of(rule, table).name;
  if (sink.restricts_topics) std::ranges::replace(key, '.', '_');
  return sink.routes_by_exchange ? rule.exchange.written + '\0' + key : key;
}

const TableName* Copies::sharer(const RuleConfig& rule, const TableName& table, bool on_purpose) const {
  const auto topic = topics_.find(topic_key(rule, table));
  if (topic == topics_.end()) return nullptr;
  const std::string own_intent = topic_of(rule, table).intent;
  for (const auto& [intent, tables] : topic->second) {
    if ((intent == own_intent) != on_purpose) continue;
    const auto other = std::ranges::find_if(tables, [&](const TableName& each) { return each != table; });
    if (other != tables.end()) return &*other;
  }
  return nullptr;
}

void Copies::fill(const RuleConfig& rule, const TableName& table, TableUpdate& update) {
  if (!filled_.insert(table).second) return;
  update.filled.emplace_back(table, true);
  topics_[topic_key(rule, table)][topic_of(rule, table).intent].insert(table);
}

// Returns whether the name was filled.
bool Copies::vacate(const TableName& table, TableUpdate& update) {
  if (filled_.erase(table) == 0) return false;
  update.filled.emplace_back(table, false);
  if (const RuleConfig* rule = rule_for(table)) {
    const auto topic = topics_.find(topic_key(*rule, table));
    for (auto& [intent, tables] : topic->second) tables.erase(table);
    std::erase_if(topic->second, [](const auto& entry) { return entry.second.empty(); });
    if (topic->second.empty()) topics_.erase(topic);
  }
  return true;
}

base::ConfigError Copies::clash(const RuleConfig& rule, const TableName& table, const TableName& other) const {
  const std::string own = topic_of(rule, table).name;
  const std::string others = topic_of(*rule_for(other), other).name;
  return {fmt::format("{}: {} and {} would share the topic {}{}", rule.origin, other.text(), table.text(), own,
                      own == others ? "" : ", since Kafka takes . and _ for one letter"),
          "exclude one of them here, and give it a [[changes]] of its own with another `topic`"};
}

void Copies::notice(const TableName& table, TableUpdate& update) {
  const RuleConfig* rule = filled_.contains(table) ? nullptr : rule_for(table);
  if (rule == nullptr) return;
  if (const TableName* other = sharer(*rule, table, false)) options_.refuse<base::Fault>(clash(*rule, table, *other));
  fill(*rule, table, update);
}

void Copies::require_scan(const RuleConfig& rule, const std::string& cause) const {
  if (rule.snapshot || rule.unlogged.swaps) return;
  options_.refuse(base::Fault(fmt::format("{}: {}, and no snapshot sends those rows", rule.origin, cause),
                              R"(set snapshot = true, or accept that with unlogged = ["swaps"])"));
}

void Copies::require_own_topic(const RuleConfig& rule, const TableName& table) const {
  const TableName* other = sharer(rule, table, true);
  if (other == nullptr) return;
  throw base::Fault(fmt::format("{}: {} has lost its rows, and a `t` on the topic {} could wipe those of {} too",
                                rule.origin, table.text(), topic_of(rule, table).name, other->text()),
                    "set truncate = false and remove those rows at the consumers, or give each table its own `topic`");
}

std::vector<TableName> Copies::follow(const binlog::Effect& effect, std::span<const Turnover> turnovers,
                                      bool is_skipped, TableUpdate& update) {
  std::vector<TableName> emptied;
  const auto empty = [&](const TableName& table, bool is_truncate) {
    const RuleConfig* rule = rule_for(table);
    if (rule == nullptr || !rule->truncate || is_skipped) return;
    if (options_.purpose == Purpose::tail && !is_truncate)
      return spdlog::warn("{} was dropped, renamed or replaced, which logs no rows", table.text());
    require_own_topic(*rule, table);
    emptied.push_back(table);
  };

  std::vector<TableName> left;
  for (const Turnover& turnover : turnovers) {
    if (turnover.is_left) left.push_back(turnover.name);
  }
  for (const std::string& database : effect.dropped_databases) {
    for (auto table = filled_.lower_bound({database, ""}); table != filled_.end() && table->database == database;
         ++table)
      left.push_back(*table);
  }
  for (const TableName& table : left) {
    if (vacate(table, update)) empty(table, false);
  }
  for (const TableName& table : effect.truncated) empty(table, true);
  if (is_skipped) return {};

  for (const Turnover& turnover : turnovers) {
    const RuleConfig* rule = turnover.is_taken ? rule_for(turnover.name) : nullptr;
    if (rule == nullptr) continue;
    notice(turnover.name, update);
    if (turnover.came_from)
      require_scan(*rule,
                   fmt::format("{} has become {}, with its rows", turnover.came_from->text(), turnover.name.text()));
  }
  for (const TableName& table : effect.refilled) {
    const RuleConfig* rule = rule_for(table);
    if (rule == nullptr) continue;
    require_scan(*rule, fmt::format("a partition or tablespace of {} was exchanged or imported", table.text()));
    if (rule->snapshot) empty(table, false);
  }
  for (const TableName& table : effect.lost_partitions) {
    const RuleConfig* rule = rule_for(table);
    if (rule == nullptr || rule->unlogged.partitions) continue;
    options_.refuse(base::Fault(
        fmt::format("{}: a partition of {} was dropped or truncated, which logs no rows", rule->origin, table.text()),
        R"(remove those rows at the consumers and run `aftercommit offset CONFIG skip`, or accept such statements with unlogged = ["partitions"])"));
  }
  return emptied;
}

void Copies::keep_excluded(std::span<const Turnover> turnovers, const Aliases& aliases) const {
  const bool fold_case = options_.fold_case;
  for (const Turnover& turnover : turnovers) {
    // A table that replaces a published one is meant to be published.
    const RuleConfig* rule = turnover.came_from && !turnover.is_left ? rule_for(turnover.name) : nullptr;
    if (rule == nullptr || rule_for(*turnover.came_from) != nullptr) continue;
    const TableName& from = *turnover.came_from;
    const auto has_excluded = [&](const binlog::TablePattern& pattern) {
      return aliases.matches(pattern, from, fold_case);
    };
    const auto excluded = std::ranges::find_if(rule->tables.exclude, has_excluded);
    if (excluded == rule->tables.exclude.end()) continue;
    const auto singles_out = [&](const binlog::TablePattern& pattern) {
      return pattern.matches(turnover.name, fold_case) &&
             !pattern.matches({excluded->database, excluded->table}, fold_case) && !pattern.matches(from, fold_case);
    };
    if (std::ranges::any_of(rule->tables.include, singles_out)) continue;
    throw base::Fault(
        fmt::format("{}: {}, which `exclude` hides as {}, has become {} and would be published", rule->origin,
                    from.text(), excluded->text(), turnover.name.text()),
        fmt::format("add {} to `exclude`, or to `tables` if it is to be published", turnover.name.text()));
  }
}

}  // namespace connector
