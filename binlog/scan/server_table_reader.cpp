#include "binlog/scan/server_table_reader.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/assert.h"
#include "binlog/scan/logged_rows.h"
#include "binlog/schema/information_schema.h"
#include "binlog/sql/literal.h"

namespace binlog {
namespace {

// Of many tables most are small, and their round trips are all that they cost. So one query should do for each.
constexpr size_t kManyTables = 16;
constexpr size_t kFirstRowsAmongMany = 512;

bool is_same(const TableDef& a, const TableDef& b) {
  return a.key == b.key && std::ranges::equal(a.columns, b.columns, [](const Column& x, const Column& y) {
           return x.name == y.name && x.type == y.type && x.size == y.size && x.scale == y.scale &&
                  x.charset.collation() == y.charset.collation() && x.labels == y.labels;
         });
}

// Leaves out the lists with a text that its column cannot hold. They match nothing, and the server would refuse them.
std::vector<std::string> possible_literals(const TableReader::Lookup& lookup) {
  const auto fits = [&](const std::string& literal, size_t column) {
    return lookup.table->columns[column].charset.can_hold(literal);
  };
  const auto in_utc = [&](const std::string& literal, size_t column) {
    return lookup.table->columns[column].type == ColumnType::timestamp ? utc_literal(literal) : literal;
  };
  std::vector<std::string> kept;
  for (size_t first = 0; first < lookup.literals.size(); first += lookup.columns.size()) {
    const auto list = std::span(lookup.literals).subspan(first, lookup.columns.size());
    if (std::ranges::equal(list, lookup.columns, fits))
      std::ranges::transform(list, lookup.columns, std::back_inserter(kept), in_utc);
  }
  return kept;
}

}  // namespace

Session& ServerTableReader::session() {
  if (!session_) {
    Session fresh = source_.connect(stop_, Session::kPatience);
    prepare_for_selection(fresh);
    session_ = std::move(fresh);
  }
  return *session_;
}

Session& ServerTableReader::session(std::string_view results, const std::string& time_zone) {
  const bool moves = !time_zone.empty() && time_zone != session_zone_;
  if (moves || results != session_results_) {
    session().execute(
        fmt::format("SET character_set_results = {}{}", results, moves ? ", time_zone = " + time_zone : ""));
    session_results_ = results;
    if (moves) session_zone_ = time_zone;
  }
  return session();
}

TablePtr ServerTableReader::definition(const TableName& table) {
  const std::vector<TablePtr> found = read_tables(session("utf8mb4"), {&table, 1});
  return found.empty() ? nullptr : found.front();
}

std::vector<TableName> ServerTableReader::list_tables() { return binlog::list_tables(session("utf8mb4")); }

bool ServerTableReader::is_hidden(const TableName& table) {
  try {
    session().query("SELECT 1 FROM " + quote_name(table) + " LIMIT 0");
    return false;
  } catch (const SqlError& error) {
    return error.denied();
  }
}

std::map<TableName, TableReader::Description> ServerTableReader::describe(std::span<const TableName> tables) {
  Session& asking = session("utf8mb4");
  const std::vector<TablePtr> definitions = read_tables(asking, tables);
  std::map<TableName, std::vector<Index>> indexes = read_indexes(asking, tables);
  std::map<TableName, uint64_t> rows = estimate_rows(asking, tables);
  std::map<TableName, Description> described;
  indexes_.clear();
  has_many_ = tables.size() >= kManyTables;
  for (const TablePtr& table : definitions) {
    described[table->name] = {table, rows[table->name]};
    indexes_[table] = std::move(indexes[table->name]);
  }
  return described;
}

FilePosition ServerTableReader::log_end() { return log_status(session()).end; }

Chunk ServerTableReader::read_chunk(const TablePtr& table, const std::string& condition, const ScanCursor& cursor) {
  Session& selecting = session("binary", scan_time_zone(*table, time_zone_));
  try {
    if (!scan_ || table != scanned_table_ || condition != scanned_condition_) {
      const auto known = indexes_.extract(table);
      scan_.emplace(selecting, table, known ? known.mapped() : read_indexes(selecting, table->name),
                    ScanFilter{condition, time_zone_}, has_many_ ? Pace(kFirstRowsAmongMany) : Pace());
      scanned_table_ = table;
      scanned_condition_ = condition;
    }
    return scan_->read(cursor);
  } catch (const base::Fault& fault) {
    scan_.reset();
    const auto* refusal = dynamic_cast<const SqlError*>(&fault);
    if (refusal != nullptr && (refusal->contended() || refusal->missing() || refusal->denied())) throw;
    const TablePtr now = definition(table->name);
    if (!now || !is_same(*now, *table)) throw definition_changed(table->name);
    throw;
  }
}

std::vector<bool> ServerTableReader::awaits_scan(const RowSet& before, const RowSet& after,
                                                 const std::string& condition, const ScanCursor& cursor) {
  ASSERT_HOLDS(before.size() == after.size());
  std::vector<bool> awaits(before.size(), true);
  const std::vector<KeyRange> ranges = scanned_ranges(cursor, *before.table());
  if (before.empty() || (ranges.empty() && condition.empty())) return awaits;
  Session& judging = session("binary", scan_time_zone(*after.table(), time_zone_));
  if (!ranges.empty()) keep_outside(judging, before, ranges, awaits);
  if (!condition.empty()) keep_matching(judging, after, condition, awaits);
  return awaits;
}

RowSet ServerTableReader::find(const Lookup& lookup) {
  const TableDef& table = *lookup.table;
  const std::vector<std::string> literals = possible_literals(lookup);
  if (literals.empty()) return {lookup.table, Row::Origin::select};

  std::vector<std::string> names;
  std::vector<std::string> order;
  for (const size_t column : lookup.columns) {
    names.push_back(table.columns[column].name);
    order.push_back(quote_name(names.back()));
  }
  for (const size_t column : table.key) {
    if (std::ranges::count(lookup.columns, column) == 0) order.push_back(quote_name(table.columns[column].name));
  }
  // For one value, the LIMIT could tempt the server to go through the whole table by its key.
  return select_rows(
      session("binary", "'+00:00'"), lookup.table,
      fmt::format("WHERE {} ORDER BY {} LIMIT {}", sql_in(names, literals), fmt::join(order, ", "), lookup.most_rows),
      lookup.most_bytes, fmt::format("{} SET_VAR(optimizer_switch = 'prefer_ordering_index=off')", kWithinPatience));
}

}  // namespace binlog
