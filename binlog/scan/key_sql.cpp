#include "binlog/scan/key_sql.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "base/letter_case.h"
#include "binlog/scan/key_order.h"
#include "binlog/sql/literal.h"
#include "binlog/value/digits.h"
#include "binlog/value/temporal.h"

namespace binlog {
namespace {

using enum ColumnType;

bool is_number(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() && text.find_first_not_of("0123456789+-.e") == std::string::npos;
}

// What an index has of a string. It drops the spaces that end a CHAR.
std::string cut(const KeyColumn& column, std::string sql) {
  if (column.prefix == 0) return sql;
  sql = fmt::format("LEFT({}, {})", sql, column.prefix);
  return column.type == fixed_string && column.collation != Charset().collation() ? "RTRIM(" + sql + ")" : sql;
}

// ALTER TABLE matches labels by the column's collation, so their case may have changed.
std::string as_spelt_now(const std::string& label, const Column& now) {
  if (std::ranges::count(now.labels, label) > 0) return label;
  const auto key = [&](const std::string& text) {
    std::string bytes;
    now.charset.append_sort_key(bytes, now.charset.is_binary() ? base::lower_case(text) : text);
    return bytes;
  };
  const auto found = std::ranges::find(now.labels, key(label), key);
  return found == now.labels.end() ? label : *found;
}

// The number that the value of an ENUM or SET had.
std::string old_number(const KeyColumn& old, const Column& now, const std::string& name) {
  if (now.type == integer || (now.type == old.type && keeps_numbers(old.labels, now.labels))) {
    return fmt::format("CAST({} AS UNSIGNED)", name);
  }
  const std::string text = fmt::format("CONVERT({} USING utf8mb4) COLLATE utf8mb4_bin", name);
  std::string sql = old.type == set ? "(0" : "FIELD(" + text;
  for (size_t i = 0; i < old.labels.size(); ++i) {
    const std::string label = quote_text(as_spelt_now(old.labels[i], now));
    sql += old.type == set ? fmt::format(" | (FIND_IN_SET({}, {}) > 0) << {}", label, text, i) : ", " + label;
  }
  return sql + ')';
}

// A column's value as it was in the old order. That is the bare column, if an index of the column has that order.
std::string old_value(const KeyColumn& old, const Column& now, KeySql::Instants instants) {
  std::string name = quote_name(now.name);
  const auto from_text = [&](std::string_view type) {
    return is_string(now.type) ? fmt::format("CAST({} AS {})", name, type) : name;
  };
  switch (*old.type) {
    case integer:
    case year:
      return now.is_any({enumeration, set}) ? fmt::format("CAST({} AS UNSIGNED)", name) : from_text("DECIMAL(65)");
    case decimal:
      return from_text("DECIMAL(65, 30)");
    case date:
    case datetime:
      return from_text("DATETIME(6)");
    case time:
      return from_text("TIME(6)");
    case timestamp:
      return instants == KeySql::Instants::any_zone ? fmt::format("UNIX_TIMESTAMP({})", name) : name;
    case enumeration:
    case set:
      return old_number(old, now, name);
    case fixed_string:
    case var_string:
    case blob: {
      if (is_string(now.type) && now.charset.collation() == old.collation) return cut(old, name);
      const Charset charset = Charset::of_collation(old.collation);
      return cut(old,
                 fmt::format("CONVERT({} USING `{}`) COLLATE `{}`", name, charset.name(), charset.collation_name()));
    }
    default:
      return name;
  }
}

}  // namespace

KeySql::KeySql(const TableDef& table, std::vector<KeyColumn> order, Instants instants)
    : table_(table), order_(std::move(order)), instants_(instants) {
  for (const KeyColumn& column : order_) {
    expressions_.push_back(old_value(column, table.columns[*table.find(column.name)], instants));
  }
}

std::string KeySql::order_by(bool backwards) const {
  std::string sql = "ORDER BY ";
  for (size_t i = 0; i < order_.size(); ++i) {
    // MySQL 5.7 sorts by as many weights as a text can have characters, and `ä` can weigh as `ae`.
    const std::string value =
        order_[i].prefix == 0 ? expressions_[i] : fmt::format("IF(TRUE, {0}, REPEAT({0}, 2))", expressions_[i]);
    sql += fmt::format("{}{}{}", i == 0 ? "" : ", ", value, order_[i].descending != backwards ? " DESC" : "");
  }
  return sql;
}

std::vector<std::string> KeySql::literals(const ScanKey& key) const {
  std::vector<std::string> sql;
  sql.reserve(order_.size());
  for (size_t i = 0; i < order_.size(); ++i) sql.push_back(literal(order_[i], key.at(i)));
  return sql;
}

std::string KeySql::literal(const KeyColumn& column, std::string cell) const {
  if (is_string(*column.type)) {
    // A BINARY that has been widened has more zeros.
    const Column& now = table_.columns[*table_.find(column.name)];
    if (now.type == fixed_string && now.charset.is_binary() && cell.size() < now.size) cell.resize(now.size);
    return cut(column, string_literal(cell, Charset::of_collation(column.collation)));
  }
  if (column.type == date || column.type == datetime) return quote_text(cell);
  if (column.type == time) return "TIME" + quote_text(cell);
  if (!is_number(cell)) throw damaged_cursor(table_.name);
  if (column.type == timestamp && instants_ == Instants::in_utc) {
    std::array<char, kDigitsRoom> text;
    return quote_text({text.data(), write_datetime(text.data(), parse_timestamp(cell).utc, ' ')});
  }
  const bool lacks_exponent = (column.type == float32 || column.type == float64) && cell.find('e') == std::string::npos;
  return lacks_exponent ? cell + "e0" : cell;
}

// Spelt out, since the server makes no index range of (a, b) > (1, 2), and the parts' directions can differ.
std::string KeySql::compare(const std::vector<std::string>& left, const std::vector<std::string>& right,
                            bool after) const {
  std::string sql;
  for (size_t i = order_.size(); i-- > 0;) {
    const char sign = after != order_[i].descending ? '>' : '<';
    sql = sql.empty() ? fmt::format("{} {}{} {}", left[i], sign, after ? "" : "=", right[i])
                      : fmt::format("({0} {1} {2} OR {0} = {2} AND {3})", left[i], sign, right[i], sql);
  }
  return sql;
}

std::string outside(const std::vector<KeyRange>& ranges, const TableDef& table, KeySql::Instants instants) {
  std::string sql;
  for (const KeyRange& range : ranges) {
    // A column that has left the key may now be NULL.
    sql += fmt::format("{}({}) IS NOT TRUE", sql.empty() ? "" : " AND ",
                       KeySql(table, range.order, instants).up_to(range.after));
  }
  return sql;
}

}  // namespace binlog
