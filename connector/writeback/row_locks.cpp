#include "connector/writeback/row_locks.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/letter_case.h"
#include "connector/writeback/expression_locks.h"

namespace connector {
namespace {

using binlog::Index;
using binlog::quote_name;

constexpr size_t kMostJoins = 60;  // the server's limit
constexpr size_t kWorthCounting = 16;

// The time limit is for an index that was redefined under its name, which a join would scan once for each row.
constexpr std::string_view kTimedHints =
    "/*+ MAX_EXECUTION_TIME(3000) SET_VAR(optimizer_switch = 'use_invisible_indexes=on') */";

bool among(std::span<const std::string> columns, std::string_view column) {
  const std::string lower = base::lower_case(column);
  return std::ranges::any_of(columns, [&](const std::string& each) { return base::lower_case(each) == lower; });
}

bool has_expression(const Index& index) {
  return std::ranges::any_of(index.parts, [](const Index::Part& part) { return part.column.empty(); });
}

bool depends_on(const Index::Part& part, std::span<const std::string> columns) {
  if (!part.column.empty()) return among(columns, part.column);
  return std::ranges::any_of(columns, [&](const std::string& column) {
    return base::lower_case(part.expression).find(base::lower_case(quote_name(column))) != std::string::npos;
  });
}

// The columns that lead to one entry. The server looks up the row's key only after an index that is not unique.
std::vector<std::string> entry_columns(const KeyList& keys, const Index& index) {
  std::vector<std::string> columns(index.parts.size());
  std::ranges::transform(index.parts, columns.begin(), &Index::Part::column);
  for (const std::string& column : keys.columns()) {
    if (!index.unique && !among(columns, column)) columns.push_back(column);
  }
  return columns;
}

}  // namespace

std::string force_index(std::string_view name) {
  return name.empty() ? "" : fmt::format("FORCE INDEX ({})", quote_name(name));
}

RowLocks::RowLocks(binlog::Session& session, binlog::TableName table)
    : table_(std::move(table)), indexes_(read_indexes(session, table_)) {
  session.each_row(fmt::format("SELECT COLUMN_NAME, GENERATION_EXPRESSION FROM information_schema.COLUMNS "
                               "WHERE TABLE_SCHEMA = {} AND TABLE_NAME = {} "
                               "AND (GENERATION_EXPRESSION <> '' OR LOWER(EXTRA) LIKE '%on update%')",
                               binlog::quote_text(table_.database), binlog::quote_text(table_.table)),
                   [&](auto cells) { (cells[1].empty() ? stamped_ : generated_).emplace_back(cells[0]); });
}

Rows RowLocks::take(binlog::Session& session, const KeyList& keys, const Rows& rows,
                    std::span<const std::string> assigned) {
  const std::vector<const Index*> indexes = touched(keys, assigned);
  std::string joins;
  std::string found;
  size_t count = 0;
  for (const Index* index : indexes) {
    if (has_expression(*index) || count == kMostJoins || !finds_one_entry(session, keys, *index)) continue;
    const std::string alias = fmt::format("e{}", count++);
    joins += join(keys, *index, alias);
    if (!index->unique) continue;
    // No lookup leads to one of a unique index's many entries with a NULL.
    found += fmt::format(" AND ({}.{} IS NOT NULL", alias, quote_name(index->parts[0].column));
    for (const Index::Part& part : index->parts) found += fmt::format(" OR r.{} IS NULL", quote_name(part.column));
    found += ')';
  }
  const auto locking = [&](const std::string& selected) {
    return fmt::format("SELECT {} {} FROM {} r {}{} WHERE {}{} FOR UPDATE{}", kTimedHints, selected, quote_name(table_),
                       force_index(key_index(keys)), joins, keys.in(rows, "r."), found,
                       session.dialect().skips_locked_rows ? " SKIP LOCKED" : "");
  };
  // Usually all are free, and counting them is much quicker than telling which they are.
  const bool has_all = had_all_ && rows.size() >= kWorthCounting && !key_index(keys).empty() &&
                       session.value(locking("COUNT(*)")) == std::to_string(rows.size());
  Rows ours = has_all ? rows : read_places(session, locking(keys.place(rows, "r.")));
  had_all_ = ours.size() == rows.size();
  for (const Index* index : indexes) {
    if (!has_expression(*index) || ours.empty()) continue;
    ours = without(ours, lock_by_expression(session, table_, force_index(key_index(keys)), *index, keys, ours));
  }
  return ours;
}

// A row that is being inserted shows only to the first read, and one that is being deleted only to the second. In this
// order, no commit or rollback between the two hides a row that remains.
Rows RowLocks::absent(binlog::Session& session, const KeyList& keys, const Rows& rows) const {
  const auto unseen = [&](const Rows& some) {
    return without(
        some, read_places(session, fmt::format("SELECT {} FROM {} {} WHERE {}", keys.place(some), quote_name(table_),
                                               force_index(key_index(keys)), keys.in(some))));
  };
  if (rows.empty()) return {};
  session.execute("SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED");  // for one statement
  const Rows rest = unseen(rows);
  return rest.empty() ? rest : unseen(rest);
}

std::string RowLocks::change_order(const KeyList& keys, std::span<const std::string> assigned) const {
  if (assigned.empty()) return "";
  // Only one index's order can be followed. A service's own scans most likely begin with the column that we set.
  std::vector<const Index*> indexes = touched(keys, assigned);
  std::ranges::stable_partition(indexes, [&](const Index* index) { return depends_on(index->parts[0], assigned); });
  if (indexes.empty()) return "";
  std::vector<std::string> order;
  for (const Index::Part& part : indexes.front()->parts) {
    if (depends_on(part, assigned) || depends_on(part, stamped_)) continue;
    if (part.column.empty() || part.prefix != 0) break;
    order.push_back(quote_name(part.column) + (part.descending ? " DESC" : ""));
  }
  if (order.empty()) return "";
  for (const std::string& column : keys.columns()) order.push_back(quote_name(column));
  return fmt::format(" ORDER BY {}", fmt::join(order, ", "));
}

std::string RowLocks::key_index(const KeyList& keys) const {
  std::string found;
  for (const Index& index : indexes_) {
    const bool fits = index.unique && index.visible && index.parts.size() == keys.columns().size() &&
                      std::ranges::all_of(index.parts, [&](auto& part) { return among(keys.columns(), part.column); });
    if (fits && (found.empty() || index.name == "PRIMARY")) found = index.name;
  }
  return found;
}

std::vector<const Index*> RowLocks::touched(const KeyList& keys, std::span<const std::string> assigned) const {
  std::vector<std::string> changing = generated_;
  changing.insert(changing.end(), stamped_.begin(), stamped_.end());
  changing.insert(changing.end(), assigned.begin(), assigned.end());
  // Every entry holds its row's key.
  const bool all =
      assigned.empty() || std::ranges::any_of(keys.columns(), [&](auto& key) { return among(changing, key); });
  const std::string by_key = key_index(keys);
  std::vector<const Index*> indexes;
  for (const Index& index : indexes_) {
    if (index.name == by_key || !index.ordered) continue;
    if (all || std::ranges::any_of(index.parts, [&](auto& part) { return depends_on(part, changing); })) {
      indexes.push_back(&index);
    }
  }
  return indexes;
}

// Past 16 parts or 3,072 bytes, the server leaves the row's key out of a lookup, which would then lock other rows.
bool RowLocks::finds_one_entry(binlog::Session& session, const KeyList& keys, const Index& index) {
  if (const auto known = finds_one_entry_.find(index.name); known != finds_one_entry_.end()) return known->second;
  const binlog::Result plan = session.query(fmt::format("EXPLAIN FORMAT=TRADITIONAL SELECT {} e.* FROM {} r{}",
                                                        kTimedHints, quote_name(table_), join(keys, index, "e")));
  const std::string compared = plan.at(plan.rows.size() - 1, "ref");
  const size_t parts = compared.empty() ? 0 : std::ranges::count(compared, ',') + 1;
  return finds_one_entry_[index.name] = parts >= entry_columns(keys, index).size();
}

std::string RowLocks::join(const KeyList& keys, const Index& index, const std::string& alias) const {
  std::vector<std::string> tests;
  for (const std::string& column : entry_columns(keys, index)) {
    tests.push_back(fmt::format("{0}.{1} {2} r.{1}", alias, quote_name(column), index.unique ? "=" : "<=>"));
  }
  return fmt::format(" {} {} {} FORCE INDEX ({}) ON {}", index.unique ? "LEFT JOIN" : "STRAIGHT_JOIN",
                     quote_name(table_), alias, quote_name(index.name), fmt::join(tests, " AND "));
}

}  // namespace connector
