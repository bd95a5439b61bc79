#include "binlog/scan/logged_rows.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <set>

#include "base/letter_case.h"
#include "binlog/scan/key_order.h"
#include "binlog/scan/key_sql.h"
#include "binlog/scan/literal_table.h"
#include "binlog/scan/pace.h"
#include "binlog/sql/literal.h"
#include "binlog/wire/bytes.h"

namespace binlog {
namespace {

using enum ColumnType;

// One column of the table that stands in for the real one. Its values come from a list of literals.
struct StandIn {
  size_t column = 0;
  bool exact = false;  // for a key: a string keeps its very bytes, and a TIMESTAMP is its seconds
  // Only JSON_TABLE can make an ENUM, a SET, a TIMESTAMP, or text whose collation gives way as a column's does.
  // Empty for the types that need none of that.
  std::string declared;
  bool is_numbered = false;  // without JSON_TABLE, an ENUM or SET is either its number or its text
};

// Under MINIMAL metadata the log does not tell the collation of labels. The server's default stands in, unless it would
// take two of them for one.
Charset charset_of_labels(const Column& column) {
  constexpr uint32_t kDefault = 255;  // utf8mb4_0900_ai_ci
  constexpr uint32_t kExact = 309;    // utf8mb4_0900_bin
  if (!column.charset.is_binary()) return column.charset;
  const Charset usual = Charset::of_collation(kDefault);
  std::set<std::string> keys;
  for (const std::string& label : column.labels) {
    std::string key;
    usual.append_sort_key(key, label);
    if (!keys.insert(std::move(key)).second) return Charset::of_collation(kExact);
  }
  return usual;
}

std::string collation_clause(const Charset& charset) {
  return fmt::format("CHARACTER SET `{}` COLLATE `{}`", charset.name(), charset.collation_name());
}

std::string declaration(const Dialect& dialect, const Column& column, bool exact) {
  if (!dialect.has_table_values) return "";
  if (column.is_any({enumeration, set})) {
    std::vector<std::string> labels(column.labels.size());
    std::ranges::transform(column.labels, labels.begin(), [](const std::string& label) { return quote_text(label); });
    return fmt::format("{}({}) {}", column.type == set ? "SET" : "ENUM", fmt::join(labels, ","),
                       collation_clause(charset_of_labels(column)));
  }
  if (exact) return "";
  if (column.type == timestamp) return fmt::format("TIMESTAMP({})", column.scale);
  if (column.type == year) return "YEAR";
  return is_string(column.type) && !column.charset.is_binary() ? "LONGTEXT " + collation_clause(column.charset) : "";
}

std::string literal(const Row& row, const StandIn& stand_in) {
  const Column& column = row.table().columns[stand_in.column];
  std::string scratch;
  const Value value = row.value(stand_in.column, scratch);
  if (row.is_null(stand_in.column)) return "NULL";
  if (stand_in.is_numbered) {
    const std::string_view cell = row.cell(stand_in.column);
    return row.origin() == Row::Origin::log ? std::to_string(ByteReader(cell).little_endian(cell.size()))
                                            : std::string(cell);
  }
  // JSON_TABLE goes by labels. An ENUM's invalid member prints as an empty one would.
  const bool invalid =
      column.type == enumeration && row.cell(stand_in.column).find_first_not_of('\0') == std::string::npos;
  if (invalid && std::ranges::count(column.labels, "") > 0) return "'0'";
  if (stand_in.exact && column.type == timestamp) return epoch_seconds(std::get<Timestamp>(value));
  if (stand_in.exact && is_string(column.type) && !column.charset.is_binary())
    return string_literal(row.cell(stand_in.column), column.charset);
  if (column.type == timestamp && stand_in.declared.empty())
    return fmt::format("FROM_UNIXTIME({})", epoch_seconds(std::get<Timestamp>(value)));
  // Among small numbers a huge one would become a DECIMAL, which MySQL 5.7 casts to 63 bits.
  return column.is_any({integer, bit}) ? with_type_of(column, sql_literal(value)) : sql_literal(value);
}

// Gives the column's type to its literal.
std::string typed(const Column& column, const StandIn& stand_in, const std::string& sql) {
  using enum Declaration::Spelling;
  const auto cast = [&](std::string_view type) { return fmt::format("CAST({} AS {})", sql, type); };
  if (const Declaration::Spelling spelling = column.declared.spelling; column.declared.is_logged_as_bytes())
    return cast(spelling == uuid ? "UUID" : spelling == inet4 ? "INET4" : "INET6");
  const bool is_text =
      !stand_in.is_numbered && (column.is_any({enumeration, set}) || (is_string(column.type) && !stand_in.exact));
  if (is_text && stand_in.declared.empty() && !column.charset.is_binary())
    return fmt::format("CONVERT({} USING `{}`) COLLATE `{}`", sql, column.charset.name(),
                       column.charset.collation_name());
  return column.type == json ? cast("JSON") : with_type_of(column, sql);
}

// A query for the numbers of the rows in `values` that meet the condition.
std::string query(const TableDef& table, const std::vector<StandIn>& columns, std::string_view values,
                  const std::string& condition, std::string_view hints) {
  std::string selected = "column_0 AS aftercommit_row";
  std::string array = "0";
  std::string declared = "unused FOR ORDINALITY";
  for (size_t i = 1, members = 0; i <= columns.size(); ++i) {
    const StandIn& stand_in = columns[i - 1];
    const Column& column = table.columns[stand_in.column];
    std::string source = fmt::format("column_{}", i);
    if (!stand_in.declared.empty()) {
      array += ", " + source;
      source = fmt::format("declared_{}", i);
      declared += fmt::format(", {} {} PATH '$[{}]'", source, stand_in.declared, ++members);
    }
    selected += fmt::format(", {} AS {}", typed(column, stand_in, source), quote_name(column.name));
  }
  const std::string joined =
      array == "0" ? "" : fmt::format(", JSON_TABLE(JSON_ARRAY({}), '$' COLUMNS ({})) declared", array, declared);
  // The LIMIT makes the server store the rows, for it compares a column with a constant otherwise than an expression.
  return fmt::format("SELECT /*+ {} */ aftercommit_row FROM (SELECT {} FROM {} literals{} LIMIT {}) {} WHERE {}", hints,
                     selected, values, joined, std::numeric_limits<uint32_t>::max(), quote_name(table.name.table),
                     condition);
}

void keep(Session& session, const RowSet& rows, const std::vector<StandIn>& columns, const std::string& condition,
          std::vector<bool>& flags) {
  std::vector<bool> passed(rows.size());
  Pace pace;
  for (size_t first = 0; first < rows.size();) {
    std::vector<std::vector<std::string>> values;
    size_t bytes = 0;
    size_t end = first;
    for (; end < rows.size() && values.size() < pace.rows() && bytes < Pace::kBytes; ++end) {
      if (!flags[end]) continue;
      values.push_back({std::to_string(end)});
      for (const StandIn& column : columns) bytes += values.back().emplace_back(literal(rows[end], column)).size();
    }
    if (values.empty()) break;
    try {
      const auto start = Pace::Clock::now();
      const Result result = session.query(
          query(*rows.table(), columns, literal_table(session.dialect(), values), condition, pace.time_limit()));
      for (const auto& row : result.rows) passed.at(std::stoul(row[0])) = true;
      pace.adapt(values.size(), bytes, Pace::Clock::now() - start);
      first = end;
    } catch (const SqlError& error) {
      if (!pace.slow_down(error)) throw;
    }
  }
  flags = std::move(passed);
}

}  // namespace

void keep_outside(Session& session, const RowSet& rows, const std::vector<KeyRange>& ranges, std::vector<bool>& flags) {
  const TableDef& table = *rows.table();
  for (const KeyRange& range : ranges) {
    std::vector<StandIn> columns;
    for (const KeyColumn& part : range.order) {
      const size_t index = *table.find(part.name);
      const Column& column = table.columns[index];
      StandIn& stand_in = columns.emplace_back(StandIn{index, true, declaration(session.dialect(), column, true)});
      stand_in.is_numbered =
          stand_in.declared.empty() && column.is_any({enumeration, set}) && !is_string(*part.type) &&
          (part.labels.empty() || (part.type == column.type && keeps_numbers(part.labels, column.labels)));
    }
    keep(session, rows, columns, outside({range}, table, KeySql::Instants::as_seconds), flags);
  }
}

void keep_matching(Session& session, const RowSet& rows, const std::string& condition, std::vector<bool>& flags) {
  const TableDef& table = *rows.table();
  const std::string text = base::lower_case(condition);
  std::vector<StandIn> columns;
  for (size_t i = 0; i < table.columns.size(); ++i) {
    // Columns that the condition cannot name stay here. A backtick is doubled in SQL, so a name is sought up to one.
    const std::string name = base::lower_case(table.columns[i].name);
    if (text.find(name.substr(0, name.find('`'))) == std::string::npos) continue;
    columns.push_back({i, false, declaration(session.dialect(), table.columns[i], false)});
  }
  keep(session, rows, columns, enclose_condition(condition), flags);
}

}  // namespace binlog
