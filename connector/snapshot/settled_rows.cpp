#include "connector/snapshot/settled_rows.h"

#include <algorithm>
#include <bit>

#include "binlog/value/identity.h"
#include "connector/format/value_json.h"
#include "connector/tables/turnover.h"

namespace connector {

void SettledRows::note_key(size_t scan, const binlog::TableName& name, const std::vector<std::string>& columns) {
  Table& table = tables_[name][scan];
  if (table.number == 0) table.number = ++next_number_;
  if (!columns.empty() && std::ranges::count(table.keys, columns) == 0) table.keys.push_back(columns);
  table.resolved_for = nullptr;
}

void SettledRows::follow_renames(const binlog::Effect& effect) {
  const std::vector<binlog::ColumnRename>& renames = effect.renamed_columns;
  if (const auto renamed = renames.empty() ? tables_.end() : tables_.find(renames.front().table);
      renamed != tables_.end()) {
    for (auto& [scan, table] : renamed->second) {
      for (std::vector<std::string>& key : table.keys) {
        for (std::string& column : key) {
          const auto found = std::ranges::find(renames, base::lower_case(column), &binlog::ColumnRename::from);
          if (found != renames.end()) column = found->to;
        }
      }
    }
  }
  // A name keeps its rows for a copy of the table that is swapped in, as its scan's record does.
  std::map<binlog::TableName, std::map<size_t, Table>> moved;
  for (const Turnover& turnover : turnovers_of(effect)) {
    const auto from = turnover.came_from ? tables_.find(*turnover.came_from) : tables_.end();
    if (from != tables_.end()) moved[turnover.name] = from->second;
    if (!turnover.came_from && !turnover.went_to) tables_.erase(turnover.name);
  }
  for (auto& [name, scans] : moved) tables_[name] = std::move(scans);
  std::erase_if(tables_, [&](const auto& entry) {
    return std::ranges::count(effect.dropped_databases, entry.first.database) > 0;
  });
}

bool SettledRows::is_move(size_t scan, const binlog::Row& before, const binlog::Row& after) {
  return std::ranges::any_of(table_of(scan, before).columns, [&](const std::vector<size_t>& key) {
    return std::ranges::any_of(key, [&](size_t column) { return !same_cell(before, after, column); });
  });
}

bool SettledRows::was_settled_before(size_t scan, const binlog::Row& row, uint64_t transaction) {
  return any_state(scan, row, [&](State state) {
    return (state.transaction == transaction ? state.was_settled : state.is_settled) != 0;
  });
}

void SettledRows::settle(size_t scan, const binlog::Row& row, uint64_t transaction) {
  set(scan, row, transaction, true);
}

void SettledRows::vacate(size_t scan, const binlog::Row& row, uint64_t transaction) {
  set(scan, row, transaction, false);
}

bool SettledRows::excludes(size_t scan, const binlog::Row& row, uint64_t selected_after) {
  return any_state(scan, row, [&](State state) { return state.is_settled != 0 || state.transaction > selected_after; });
}

SettledRows::Table& SettledRows::table_of(size_t scan, const binlog::Row& row) {
  const binlog::TableDef& definition = row.table();
  Table& table = tables_.at(definition.name).at(scan);
  if (std::exchange(table.resolved_for, &definition) == &definition) return table;
  table.columns.clear();
  for (const std::vector<std::string>& key : table.keys) {
    std::vector<size_t>& columns = table.columns.emplace_back();
    for (const std::string& name : key) {
      if (const auto column = definition.find(name)) columns.push_back(*column);
    }
    if (columns.size() != key.size()) columns.clear();
  }
  return table;
}

// By the values' text, which is the same for a row from the log and one that was selected.
base::Hash SettledRows::hash(const Table& table, size_t key, const binlog::Row& row) {
  const uint64_t prefix[] = {table.number, key};
  text_.assign(reinterpret_cast<const char*>(prefix), sizeof prefix);
  for (const size_t column : table.columns[key]) append_json(text_ += ',', row.value(column, scratch_));
  return base::hash_bytes(text_);
}

template <typename Test>
bool SettledRows::any_state(size_t scan, const binlog::Row& row, const Test& test) {
  if (empty_) return false;
  const Table& table = table_of(scan, row);
  for (size_t key = 0; key < table.columns.size(); ++key) {
    if (table.columns[key].empty()) continue;
    if (test(std::bit_cast<State>(states_.find(hash(table, key, row)).value_or(0)))) return true;
  }
  return false;
}

// Only under today's key, since several rows may now share the values of an earlier one.
void SettledRows::set(size_t scan, const binlog::Row& row, uint64_t transaction, bool settled) {
  const Table& table = table_of(scan, row);
  for (size_t key = 0; key < table.columns.size(); ++key) {
    if (table.columns[key] != row.table().key) continue;
    const base::Hash at = hash(table, key, row);
    auto state = std::bit_cast<State>(states_.find(at).value_or(0));
    if (state.transaction != transaction) state = {transaction, state.is_settled};
    if (settled) state.is_settled = 1;
    states_.set(at, std::bit_cast<uint64_t>(state));
    empty_ = false;
  }
}

}  // namespace connector
