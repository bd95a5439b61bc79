#include "binlog/sql/literal.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>

#include "binlog/client/session.h"
#include "binlog/value/digits.h"

namespace binlog {
namespace {

std::string quote_written(const auto& write, std::string_view zone = "") {
  std::array<char, kDigitsRoom> text;
  return quote_text(std::string(text.data(), write(text.data())).append(zone));
}

struct Writer {
  std::string operator()(Null) const { return "NULL"; }
  std::string operator()(int64_t number) const { return std::to_string(number); }
  std::string operator()(uint64_t number) const { return std::to_string(number); }
  std::string operator()(double number) const { return fmt::format("{:.17e}", number); }
  std::string operator()(Decimal value) const { return std::string(value.text); }
  std::string operator()(Text value) const { return quote_text(value.utf8); }
  std::string operator()(Json value) const { return quote_text(value.text); }
  std::string operator()(Bytes value) const { return quote_bytes(value.data); }
  std::string operator()(Vector value) const { return quote_bytes(value.floats); }
  std::string operator()(const Geometry& value) const {
    return quote_bytes(std::string(reinterpret_cast<const char*>(&value.srid), sizeof value.srid).append(value.wkb));
  }
  std::string operator()(const Date& value) const {
    return quote_written([&](char* at) { return write_date(at, value); });
  }
  std::string operator()(const Time& value) const {
    return quote_written([&](char* at) { return write_time(at, value); });
  }
  std::string operator()(const DateTime& value, std::string_view zone = "") const {
    return quote_written([&](char* at) { return write_datetime(at, value, ' '); }, zone);
  }
  std::string operator()(const Timestamp& value) const {
    return (*this)(value.utc, value.utc.date.year == 0 ? "" : "+00:00");
  }
};

bool is_quoted_text(std::string_view text) {
  if (text.size() < 2 || text.front() != '\'' || text.back() != '\'') return false;
  text = text.substr(1, text.size() - 2);
  for (size_t at = text.find_first_of("'\\"); at != std::string_view::npos; at = text.find_first_of("'\\", at + 2)) {
    if (at + 1 == text.size() || text[at + 1] != text[at]) return false;
  }
  return true;
}

}  // namespace

std::string sql_literal(const Value& value) { return std::visit(Writer(), value); }

std::string utc_literal(std::string literal) {
  if (literal.ends_with("+00:00'")) literal.erase(literal.rfind('+'), 6);
  return literal;
}

std::string comparable_literal(const Row& row, size_t column) {
  std::string scratch;
  const std::string literal = sql_literal(row.value(column, scratch));
  const ColumnType type = row.table().columns[column].type;
  return !row.is_null(column) && (type == ColumnType::integer || type == ColumnType::decimal) ? quote_text(literal)
                                                                                              : literal;
}

std::string string_literal(std::string_view bytes, const Charset& charset) {
  return fmt::format("_{} {} COLLATE `{}`", charset.name(), quote_bytes(bytes), charset.collation_name());
}

std::string epoch_seconds(const Timestamp& value) {
  const auto& [date, time] = value.utc;
  const std::chrono::sys_days day = std::chrono::year(date.year) / date.month / date.day;
  const int64_t days = date.year == 0 ? 0 : day.time_since_epoch().count();
  const std::string seconds = std::to_string((((days * 24) + time.hour) * 3600) + (time.minute * 60) + time.second);
  return time.digits == 0 ? seconds : seconds + fmt::format(".{:06}", time.microsecond).substr(0, 1 + time.digits);
}

std::string order_by_key(const TableDef& table) {
  std::string sql;
  for (const size_t column : table.key) {
    sql += (sql.empty() ? "ORDER BY " : ", ") + quote_name(table.columns[column].name);
  }
  return sql;
}

bool is_sql_literal(std::string_view text) {
  const auto holds_only = [](std::string_view part, const char* allowed) {
    return part.find_first_not_of(allowed) == std::string_view::npos;
  };
  if (text.size() >= 3 && text.starts_with("X'") && text.ends_with('\'')) {
    return holds_only(text.substr(2, text.size() - 3), "0123456789ABCDEF");
  }
  return text == "NULL" || is_quoted_text(text) || (!text.empty() && holds_only(text, "0123456789+-.e"));
}

std::string sql_in(std::span<const std::string> columns, std::span<const std::string> literals) {
  std::vector<std::string> names(columns.size());
  std::ranges::transform(columns, names.begin(), [](const std::string& name) { return quote_name(name); });
  std::string sql = fmt::format("({}) IN (", fmt::join(names, ", "));
  for (size_t first = 0; first < literals.size(); first += columns.size()) {
    fmt::format_to(std::back_inserter(sql), "({}),", fmt::join(literals.subspan(first, columns.size()), ","));
  }
  sql.back() = ')';
  return sql;
}

}  // namespace binlog
