#include "connector/state/aliases.h"

#include <algorithm>
#include <ranges>

#include "base/letter_case.h"

namespace connector {
namespace {

using binlog::TableName;

template <typename Name>
bool inherit(std::set<Name>& names, std::set<Name> others, Name name) {
  const size_t size = names.size();
  names.merge(others);
  names.insert(std::move(name));
  return names.size() > size;
}

bool note_column_renames(Aliases::AllNames& all, const std::vector<binlog::ColumnRename>& renames) {
  bool grown = false;
  for (const auto& [table, from, to] : renames) {
    const auto earlier = all.columns.find({table, from});
    std::set<std::string> others = earlier != all.columns.end() ? earlier->second : std::set<std::string>();
    grown |= inherit(all.columns[{table, base::lower_case(to)}], std::move(others), from);
  }
  return grown;
}

bool note_table_rename(Aliases::AllNames& all, const TableName& from, const TableName& to) {
  const auto earlier = all.tables.find(from);
  std::set<TableName> others = earlier != all.tables.end() ? earlier->second : std::set<TableName>();
  return inherit(all.tables[to], std::move(others), from);
}

bool follow_column_renames(Aliases& aliases, const std::vector<binlog::ColumnRename>& renames) {
  bool grown = aliases.all_names && note_column_renames(*aliases.all_names, renames);
  for (auto& [excluded, names] : aliases.columns) {
    std::vector<Aliases::Column> added;
    for (const auto& [table, from, to] : renames) {
      // The table may be a copy of one where the column has that name, as a shadow table is.
      if (from == excluded || std::ranges::count(names, from, &Aliases::Column::second) > 0)
        added.emplace_back(table, base::lower_case(to));
    }
    for (Aliases::Column& column : added) grown |= names.insert(std::move(column)).second;
  }
  return grown;
}

bool follow_table(Aliases& aliases, const TableName& from, const TableName& to, bool fold_case) {
  bool grown = aliases.all_names && note_table_rename(*aliases.all_names, from, to);
  for (auto& [pattern, names] : aliases.tables) {
    const bool was_matched = pattern.matches(from, fold_case) || names.contains(from);
    if (was_matched && !pattern.matches(to, fold_case)) grown |= names.insert(to).second;
  }
  for (std::set<Aliases::Column>& names : aliases.columns | std::views::values) {
    for (auto name = names.lower_bound({from, ""}); name != names.end() && name->first == from; ++name)
      grown |= names.emplace(to, name->second).second;
  }
  return grown;
}

bool follow_exchange(Aliases& aliases, const std::vector<TableName>& refilled, bool fold_case) {
  if (refilled.size() != 2) return false;
  const bool grown = follow_table(aliases, refilled[0], refilled[1], fold_case);
  return follow_table(aliases, refilled[1], refilled[0], fold_case) || grown;
}

bool follow_forward(Aliases& aliases, const binlog::Effect& effect, bool fold_case) {
  bool grown = follow_column_renames(aliases, effect.renamed_columns);
  for (const auto& [from, to] : effect.successions) {
    if (from && to) grown |= follow_table(aliases, *from, *to, fold_case);
  }
  return follow_exchange(aliases, effect.refilled, fold_case) || grown;
}

void follow_back(Aliases& aliases, const binlog::Effect& effect, bool fold_case) {
  for (const auto& [from, to] : effect.successions | std::views::reverse) {
    if (from && to) follow_table(aliases, *to, *from, fold_case);
  }
  std::vector<binlog::ColumnRename> undone;
  undone.reserve(effect.renamed_columns.size());
  for (const auto& [table, from, to] : effect.renamed_columns) undone.push_back({table, base::lower_case(to), from});
  follow_column_renames(aliases, undone);
  follow_exchange(aliases, effect.refilled, fold_case);
}

}  // namespace

void Aliases::track(const Config& config) {
  Aliases old = std::exchange(*this, {});
  renames = std::move(old.renames);
  const auto track_table = [&](const binlog::TablePattern& pattern) {
    if (std::ranges::count(tables, pattern, &OfTables::pattern) > 0) return;
    const auto found = std::ranges::find(old.tables, pattern, &OfTables::pattern);
    tables.push_back(found == old.tables.end() ? OfTables{pattern} : *found);
  };
  for (const RuleConfig& rule : config.rules) {
    const auto track_column = [&](const ColumnName& column) {
      for (const std::string& name : rule.names_of(column.name)) columns[name] = old.columns[name];
    };
    if (rule.transforms.hides_columns()) all_names = old.all_names.value_or(AllNames());
    for (const ColumnList& list : rule.column_lists) track_table(list.table);
    // An event hides its columns in every table that it matches.
    if (rule.is_changes()) std::ranges::for_each(rule.tables.exclude, track_table);
    for (const ExcludedColumn& excluded : rule.excluded) {
      if (rule.is_changes()) track_table(excluded.table);
      track_column(excluded.column);
    }
    for (const Include& include : rule.includes) std::ranges::for_each(include.excluded, track_column);
  }
}

bool Aliases::follow(const binlog::Effect& effect, bool fold_case) {
  const bool grown = follow_forward(*this, effect, fold_case);
  return renames.follow(effect) || grown;
}

void Aliases::trace(const std::vector<binlog::Effect>& effects, bool fold_case) {
  for (const binlog::Effect& effect : effects | std::views::reverse) follow_back(*this, effect, fold_case);
  for (const binlog::Effect& effect : effects) follow_forward(*this, effect, fold_case);
}

bool Aliases::matches(const binlog::TablePattern& pattern, const TableName& table, bool fold_case) const {
  const auto tracked = std::ranges::find(tables, pattern, &OfTables::pattern);
  return pattern.matches(table, fold_case) ||
         (tracked != tables.end() && tracked->names.contains(binlog::stored_name(table, fold_case)));
}

std::vector<std::string> Aliases::full_names(const TableName& table, const std::string& column) const {
  std::vector<std::string> full{table.text() + '.' + column};
  if (!all_names) return full;
  std::set<TableName> table_names{table};
  if (const auto others = all_names->tables.find(table); others != all_names->tables.end())
    table_names.insert(others->second.begin(), others->second.end());
  // The column may have been renamed under each of the table's names.
  std::set<std::string> names{base::lower_case(column)};
  for (size_t known = 0; std::exchange(known, names.size()) != names.size();) {
    for (const TableName& each : table_names) {
      for (const std::string& name : std::set(names)) {
        const auto others = all_names->columns.find({each, name});
        if (others != all_names->columns.end()) names.insert(others->second.begin(), others->second.end());
      }
    }
  }
  for (const TableName& each : table_names) {
    for (const std::string& name : names) full.push_back(each.text() + '.' + name);
  }
  return full;
}

std::vector<size_t> Aliases::find(const binlog::TableDef& table, const std::string& column) const {
  std::vector<size_t> found;
  if (const auto index = table.find(column)) found.push_back(*index);
  const auto names = columns.find(base::lower_case(column));
  if (names == columns.end()) return found;
  for (auto name = names->second.lower_bound({table.name, ""});
       name != names->second.end() && name->first == table.name; ++name) {
    if (const auto index = table.find(name->second)) found.push_back(*index);
  }
  return found;
}

}  // namespace connector
