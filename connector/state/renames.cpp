#include "connector/state/renames.h"

#include <algorithm>
#include <ranges>

#include "base/letter_case.h"
#include "binlog/schema/table_edit.h"

namespace connector {
namespace {

using Names = Renames::Names;

// Gives the `added` names to each column that has had one of them, or else to a new column. Returns whether it changed.
bool extend(std::set<Names>& columns, const Names& added) {
  std::set<Names> extended;
  bool is_known = false;
  for (Names names : columns) {
    if (std::ranges::find_first_of(names, added) != names.end()) {
      is_known = true;
      names.insert(added.begin(), added.end());
    }
    extended.insert(std::move(names));
  }
  if (!is_known) extended.insert(added);
  return std::exchange(columns, extended) != extended;
}

bool follow_columns(Renames& renames, const std::vector<binlog::ColumnRename>& statement) {
  if (statement.empty()) return false;
  std::set<Names>& columns = renames.tables[statement.front().table];
  // The renames of one statement apply at once, so each is held against the names from before it.
  std::set<Names> after;
  Names unknown;
  for (const auto& rename : statement) unknown.insert(rename.from);
  for (const Names& before : columns) {
    Names names = before;
    for (const auto& [table, from, to] : statement) {
      if (!before.contains(from)) continue;
      names.insert(base::lower_case(to));
      unknown.erase(from);
    }
    after.insert(std::move(names));
  }
  for (const auto& [table, from, to] : statement) {
    if (unknown.contains(from)) after.insert({from, base::lower_case(to)});
  }
  return std::exchange(columns, after) != after;
}

// `to` keeps the names that it had, since a shadow table that takes its place is a copy with the same columns.
bool follow_move(Renames& renames, const binlog::TableName& from, const binlog::TableName& to) {
  const auto moved = renames.tables.find(from);
  if (moved == renames.tables.end() || from == to) return false;
  bool changed = false;
  for (const Names& names : moved->second) changed |= extend(renames.tables[to], names);
  return changed;
}

bool forget_dropped_columns(Renames& renames, const binlog::Effect& effect) {
  if (!effect.alteration || effect.schemas.empty()) return false;
  const auto table = renames.tables.find(effect.schemas.front().table);
  if (table == renames.tables.end()) return false;
  const std::vector<std::string>& dropped = effect.alteration->dropped_columns;
  const auto is_dropped = [&](const Names& names) { return std::ranges::find_first_of(names, dropped) != names.end(); };
  return std::erase_if(table->second, is_dropped) > 0;
}

}  // namespace

bool Renames::follow(const binlog::Effect& effect) {
  bool changed = forget_dropped_columns(*this, effect);
  changed |= follow_columns(*this, effect.renamed_columns);
  for (const auto& [from, to] : effect.successions) {
    if (from) changed |= to ? follow_move(*this, *from, *to) : tables.erase(*from) > 0;
  }
  const auto is_dropped = [&](const auto& entry) {
    return std::ranges::count(effect.dropped_databases, entry.first.database) > 0;
  };
  return std::erase_if(tables, is_dropped) > 0 || changed;
}

void Renames::look_ahead(const std::vector<binlog::Effect>& effects) {
  for (const binlog::Effect& effect : effects) {
    follow_columns(*this, effect.renamed_columns);
    for (const auto& [from, to] : effect.successions) {
      if (from && to) follow_move(*this, *from, *to);
    }
  }
  // A config may have a name that the column gets only after its table has got another.
  for (const binlog::Effect& effect : effects | std::views::reverse) {
    for (const auto& [from, to] : effect.successions | std::views::reverse) {
      if (from && to) follow_move(*this, *to, *from);
    }
  }
}

std::set<size_t> Renames::find(const binlog::TableDef& table, const std::string& column) const {
  std::set<size_t> found;
  const auto known = tables.find(table.name);
  if (known == tables.end()) return found;
  for (const Names& names : known->second) {
    if (!names.contains(base::lower_case(column))) continue;
    for (const std::string& name : names) {
      if (const auto index = table.find(name)) found.insert(*index);
    }
  }
  return found;
}

}  // namespace connector
