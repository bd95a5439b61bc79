#include "connector/setup/check_strays.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "connector/rules/change_topic.h"
#include "connector/setup/table_list.h"

namespace connector {
namespace {

using binlog::TableDef;
using binlog::TablePattern;
using TableNames = std::vector<binlog::TableName>;

constexpr size_t kMostExceptions = 6;

size_t shared_columns(const TableDef& one, const TableDef& other) {
  return std::ranges::count_if(one.columns, [&](const auto& column) { return other.find(column.name).has_value(); });
}

// At least half of all columns are in both tables: true of shards in mid-migration, and not of an order and its items.
bool are_alike(const TableDef& one, const TableDef& other) {
  const size_t shared = shared_columns(one, other);
  return 2 * shared >= one.columns.size() + other.columns.size() - shared;
}

std::string fix_for(TablePattern pattern, const TableNames& kin, const TableNames& strays, bool fold_case) {
  const auto matches_any = [&](const TablePattern& candidate, const TableNames& names) {
    return std::ranges::any_of(names, [&](const auto& name) { return candidate.matches(name, fold_case); });
  };
  std::set<std::string> exceptions;
  for (const binlog::TableName& stray : strays) {
    const TablePattern shards{pattern.database, shard_pattern(stray).table};
    exceptions.insert('"' + (matches_any(shards, kin) ? stray.text() : shards.text()) + '"');
  }
  std::string leave_out = exceptions.size() > kMostExceptions
                              ? "name the tables that are meant, or put the others in `except`"
                              : fmt::format("add except = [{}]", fmt::join(exceptions, ", "));
  std::ranges::replace(pattern.table, '*', '#');
  if (!matches_any(pattern, kin) || matches_any(pattern, strays)) return leave_out;
  return fmt::format("write {}, where # is a run of digits, or {}", pattern.text(), leave_out);
}

void check_group(const RuleConfig& rule, const TablePattern& pattern, const std::vector<const TableDef*>& tables,
                 bool fold_case, const Reporter& report) {
  // The shortest name is the table that is meant, since its dependants and copies add to that name.
  const TableDef& model =
      **std::ranges::min_element(tables, {}, [](const TableDef* table) { return table->name.table.size(); });
  TableNames kin;
  TableNames strays;
  for (const TableDef* table : tables) (are_alike(model, *table) ? kin : strays).push_back(table->name);
  if (strays.empty()) return;
  report({Finding::Level::warning,
          fmt::format("{}: {} matches tables that share few columns{}: {} {} not like {}", rule.origin, pattern.text(),
                      rule.is_changes() ? ", and gives them one topic" : "", name_tables(strays),
                      strays.size() == 1 ? "is" : "are", model.name.text()),
          fix_for(pattern, kin, strays, fold_case)});
}

}  // namespace

void check_strays(const Config& config, const RuleConfig& rule, std::span<const binlog::TablePtr> tables,
                  bool fold_case, const Reporter& report) {
  for (const TablePattern& pattern : rule.tables.include) {
    std::map<std::string, std::vector<const TableDef*>> by_topic;
    for (const binlog::TablePtr& table : tables) {
      if (!pattern.matches(table->name, fold_case)) continue;
      by_topic[rule.is_changes() ? change_topic(config, rule, table->name, fold_case).intent : ""].push_back(
          table.get());
    }
    for (const auto& [topic, group] : by_topic) check_group(rule, pattern, group, fold_case, report);
  }
}

}  // namespace connector
