#include "tests/simulation/application.h"

#include <utility>

namespace simulation {
namespace {

constexpr int kKeys = 400;

}  // namespace

void Application::Draft::add(const Change& change) {
  if (change.before) tables[change.table].erase((*change.before)[id]);
  if (change.after) tables[change.table][(*change.after)[id]] = *change.after;
  if (!change.after) deleted.emplace(change.table, (*change.before)[id]);
  transaction.changes.push_back(change);
}

Tables Application::first_rows() {
  Draft draft{.tables = Tables(kFirstOrders + 1 + dice_.below(3))};
  for (size_t table = kFirstOrders; table < draft.tables.size(); ++table) {
    for (int count = dice_.pick({0, 5, 20, 30}); count > 0; --count) insert(draft, table);
  }
  return draft.tables;
}

// A key that this transaction has deleted is left alone: inserting it again would count as an update of the old row.
int32_t Application::free_key(const Draft& draft, size_t table) {
  for (int range = 50;; range = kKeys) {
    const int32_t key = dice_.below(range);
    if (!draft.tables[table].contains(key) && !draft.deleted.contains({table, key})) return key;
  }
}

void Application::insert(Draft& draft, size_t table) {
  Row row{free_key(draft, table), next_uid_++, draft.number, dice_.below(2), dice_.below(10)};
  if (bad_one_in_ > 0 && dice_.one_in(bad_one_in_)) dice_.one_in(2) ? row[route] = kNull : row[v] = kHuge;
  draft.add({table, std::nullopt, row});
  for (int count = table < kFirstOrders ? 0 : row[uid] % 3; count > 0; --count) {
    const int32_t item = next_uid_++;
    draft.add({kItems, std::nullopt, Row{item, item, draft.number, 0, row[uid]}});
  }
}

void Application::change_row(Draft& draft, size_t table) {
  const auto& rows = draft.tables[table];
  if (rows.empty()) return;
  const Row before = std::next(rows.begin(), dice_.below(rows.size()))->second;
  Row after = before;
  after[ver] = draft.number;
  switch (dice_.below(8)) {
    case 0:
      return draft.add({table, before, std::nullopt});
    case 1:
    case 2:
      after[a] = 1 - after[a];
      break;
    case 3:
      after[v] = dice_.below(10);
      break;
    case 4: {
      // Two rows swap their keys.
      const Row other = std::next(rows.begin(), dice_.below(rows.size()))->second;
      if (other == before) return;
      Row aside = after;
      aside[id] = free_key(draft, table);
      Row moved = other;
      moved[id] = before[id];
      moved[ver] = draft.number;
      after[id] = other[id];
      draft.add({table, before, aside});
      draft.add({table, other, moved});
      return draft.add({table, aside, after});
    }
    default:
      after[id] = free_key(draft, table);
  }
  if (after != before) draft.add({table, before, after});
}

// One of orders, or kUncaptured if the database has none.
size_t Application::pick_table(const Server& server, std::string_view database) {
  std::vector<size_t> tables;
  for (size_t table = kFirstOrders; table < server.schemas().size(); ++table) {
    if (server.schemas()[table].name.database == database) tables.push_back(table);
  }
  return tables.empty() ? kUncaptured : tables[dice_.below(tables.size())];
}

Transaction Application::random_rows(const Server& server) {
  Draft draft{.tables = server.rows(), .number = static_cast<int32_t>(server.log().size() + 1)};
  for (int count = dice_.pick({1, 1, 1, 2, 3, 12}); count > 0; --count) {
    const size_t table = dice_.one_in(8) ? kUncaptured : pick_table(server, dice_.one_in(6) ? "stage" : "shop");
    dice_.one_in(3) ? insert(draft, table) : change_row(draft, table);
  }
  return std::move(draft.transaction);
}

void Application::write(Server& server) {
  if (dice_.one_in(16)) return alter_table(server);
  if (dice_.one_in(16)) return replace_table(server);
  if (dice_.one_in(40)) return grant_tables(server);
  if (dice_.one_in(12)) {
    branches_.push_back(server.log().size());
    return server.append({.kind = Transaction::Kind::xa_prepare});
  }
  // Nobody can see a branch's rows before its commit, so they are chosen only then.
  Transaction transaction = random_rows(server);
  if (!branches_.empty() && dice_.one_in(8)) {
    const auto branch = branches_.begin() + dice_.below(branches_.size());
    transaction.kind = dice_.one_in(4) ? Transaction::Kind::xa_rollback : Transaction::Kind::xa_commit;
    if (transaction.kind == Transaction::Kind::xa_rollback) transaction.changes.clear();
    transaction.prepare = *branch;
    branches_.erase(branch);
  }
  server.append(std::move(transaction));
}

void Application::correct_rows(Server& server) {
  Transaction transaction;
  for (size_t table = kFirstOrders; table < server.rows().size(); ++table) {
    for (const auto& [key, row] : server.rows()[table]) {
      if (!is_bad(row)) continue;
      Row corrected = row;
      corrected[route] = corrected[v] = 0;
      corrected[ver] = static_cast<int32_t>(server.log().size() + 1);
      transaction.changes.push_back({table, row, corrected});
    }
  }
  server.append(std::move(transaction));
}

void Application::decide_branches(Server& server) {
  for (const size_t prepare : std::exchange(branches_, {}))
    server.append({.kind = Transaction::Kind::xa_rollback, .prepare = prepare});
}

}  // namespace simulation
