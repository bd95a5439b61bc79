#include "binlog/scan/index_handler.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "binlog/scan/literal_table.h"
#include "binlog/sql/literal.h"
#include "binlog/value/temporal.h"
#include "binlog/wire/bytes.h"

namespace binlog {
namespace {

using enum ColumnType;

// HANDLER takes no expressions, so it prints each value as `SELECT *` does. Whether that loses nothing.
bool prints_exactly(const Column& column, bool in_utc) {
  if (column.is_any({enumeration, set})) {
    const std::set<std::string> labels(column.labels.begin(), column.labels.end());
    return labels.size() == column.labels.size() && !labels.contains("");
  }
  return column.type == timestamp ? in_utc : !column.is_any({float32, float64});
}

// Empty for a label that the column does not have.
std::optional<uint64_t> member_number(const Column& column, std::string_view text) {
  uint64_t number = 0;
  while (!text.empty()) {
    const std::string_view label = column.type == set ? text.substr(0, text.find(',')) : text;
    const size_t index = std::ranges::find(column.labels, label) - column.labels.begin();
    if (index == column.labels.size()) return std::nullopt;
    number |= column.type == set ? uint64_t{1} << index : index + 1;
    text.remove_prefix(std::min(text.size(), label.size() + 1));
  }
  return number;
}

// What select_expression gives for a printed value. It may borrow from `scratch`.
std::string_view selected_cell(const TableDef& table, const Column& column, std::string_view cell,
                               std::string& scratch) {
  if (cell.data() == nullptr) return cell;
  if (column.type == bit) return scratch = std::to_string(ByteReader(cell).big_endian(cell.size()));
  if (column.type == timestamp) return scratch = epoch_seconds({parse_datetime(cell)});
  if (!column.is_any({enumeration, set})) return cell;
  const std::optional<uint64_t> number = member_number(column, column.charset.to_utf8(cell, scratch));
  if (!number) throw definition_changed(table.name);
  return scratch = std::to_string(*number);
}

bool is_partitioned(Session& session, const TableName& table) {
  return !session
              .value(fmt::format("SELECT 1 FROM information_schema.TABLES WHERE TABLE_SCHEMA = {} AND TABLE_NAME = {} "
                                 "AND CREATE_OPTIONS LIKE '%partitioned%'",
                                 quote_text(table.database), quote_text(table.table)))
              .empty();
}

}  // namespace

std::optional<IndexHandler> IndexHandler::open(Session& session, const TablePtr& table, const KeyIndex& index,
                                               bool in_utc) {
  // The server merges partitions by the bytes that a prefix could have, and not by its characters.
  const auto has_prefix = [](const KeyColumn& column) { return column.prefix != 0; };
  if (std::ranges::any_of(index.order, has_prefix) && is_partitioned(session, table->name)) return std::nullopt;

  IndexHandler handler(session, table, index);
  std::vector<std::optional<size_t>>& columns = handler.columns_;
  for (const std::string& name : session.query("SELECT * FROM " + quote_name(table->name) + " LIMIT 0").columns) {
    const std::optional<size_t> column = table->find(name);
    if (!column) throw definition_changed(table->name);
    columns.push_back(prints_exactly(table->columns[*column], in_utc) ? column : std::nullopt);
  }
  const auto is_shown = [&](size_t column) { return std::ranges::count(columns, std::optional(column)) > 0; };
  if (!std::ranges::all_of(table->key, is_shown)) return std::nullopt;

  handler.whole_rows_ = columns.size() == table->columns.size() &&
                        std::ranges::all_of(columns, [](const auto& column) { return column.has_value(); });
  for (std::optional<size_t>& column : columns) {
    if (!handler.whole_rows_ && column && std::ranges::count(table->key, *column) == 0) column.reset();
  }
  return handler;
}

RowSet IndexHandler::read(const std::vector<std::string>& after, size_t most_rows, size_t most_bytes, size_t& bytes) {
  const std::string from = after.empty() ? "FIRST" : fmt::format("> ({})", fmt::join(after, ", "));
  return run(fmt::format("{} LIMIT {}", from, most_rows), most_bytes, bytes);
}

ScanKey IndexHandler::last_key() {
  size_t bytes = 0;
  const RowSet rows = run("LAST", 0, bytes);
  return rows.empty() ? ScanKey() : scan_key(rows[0]);
}

RowSet IndexHandler::run(std::string_view how, size_t most_bytes, size_t& bytes) {
  RowSet rows(table_, Row::Origin::select);
  std::vector<std::string_view> cells(table_->columns.size());
  std::vector<std::string> scratch(cells.size());
  bytes = 0;
  const auto take = [&](std::span<const std::string_view> printed) {
    if (printed.size() != columns_.size()) throw definition_changed(table_->name);
    if (bytes > most_bytes) return;
    for (size_t i = 0; i < printed.size(); ++i) {
      bytes += printed[i].size() + sizeof(std::string_view);
      if (const auto at = columns_[i])
        cells[*at] = selected_cell(*table_, table_->columns[*at], printed[i], scratch[*at]);
    }
    rows.add(cells);
  };

  session_->execute(fmt::format("HANDLER {} OPEN AS aftercommit_scan", quote_name(table_->name)));
  const auto close = [&] { session_->execute("HANDLER aftercommit_scan CLOSE"); };
  try {
    session_->each_row(fmt::format("HANDLER aftercommit_scan READ {} {}", quote_name(index_.name), how), take);
  } catch (const base::Fault&) {
    try {
      close();
    } catch (const SqlError&) {
      throw definition_changed(table_->name);  // DDL has closed the handler
    }
    throw;
  }
  close();
  return rows;
}

// A join looks each key up. With a list of keys the server would read all the rows that share a prefix.
std::string IndexHandler::fetch_clauses(const RowSet& rows, const std::string& condition) const {
  std::vector<KeyColumn> whole = index_.order;
  for (KeyColumn& column : whole) column.prefix = 0;
  const KeySql sql(*table_, whole, KeySql::Instants::in_utc);

  std::vector<std::vector<std::string>> keys;
  std::string scratch;
  for (size_t row = 0; row < rows.size(); ++row) {
    std::vector<std::string> literals = sql.literals(scan_key(rows[row]));
    for (size_t i = 0; i < literals.size(); ++i) {
      const Column& column = table_->columns[table_->key[i]];
      literals[i] = with_type_of(column, literals[i]);
      // A SET would be compared with its number as a double, which has too few bits.
      if (column.type != set) continue;
      literals[i] =
          fmt::format("CONVERT({} USING `{}`) COLLATE `{}`", sql_literal(rows[row].value(table_->key[i], scratch)),
                      column.charset.name(), column.charset.collation_name());
    }
    literals.insert(literals.begin(), std::to_string(row));
    keys.push_back(std::move(literals));
  }
  std::string names = "column_0 AS aftercommit_place";
  std::string matches = condition.empty() ? "TRUE" : condition;
  for (size_t i = 0; i < whole.size(); ++i) {
    names += fmt::format(", column_{} AS aftercommit_{}", i + 1, i);
    // MySQL 5.7 copies a bare column into an ENUM as text, so that the number 1 would find the label '1'.
    const std::string_view as_number = whole[i].type == enumeration ? " + 0" : "";
    matches += fmt::format(" AND {} = aftercommit_{}{}", quote_name(whole[i].name), i, as_number);
  }
  return fmt::format(
      "FORCE INDEX ({}) JOIN (SELECT {} FROM {} literals LIMIT {}) aftercommit_keys WHERE {} ORDER BY "
      "aftercommit_place",
      quote_name(index_.name), names, literal_table(session_->dialect(), keys), keys.size(), matches);
}

}  // namespace binlog
