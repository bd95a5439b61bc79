#include "connector/expression/column_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <set>

#include "base/error.h"
#include "base/utf8.h"
#include "base/words.h"
#include "connector/config/times.h"
#include "connector/format/columns.h"
#include "connector/format/value_text.h"

namespace connector {
namespace {

using binlog::Column;
using binlog::ColumnType;
using Result = std::optional<std::string>;

constexpr int kLargestExponent = 100;

std::string text_of(const binlog::Value& value) {
  std::string text;
  append_text(text, value);
  return text;
}

template <typename Number>
std::optional<Number> read(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc{} && end == text.end() ? std::optional(number) : std::nullopt;
}

// A number's exact text with `scale` digits after its point, if it has no more, and at most `width` before it.
Result exact_number(std::string_view literal, size_t width, size_t scale) {
  const std::string lowered = base::lower_case(base::trim(literal));
  std::string_view text = lowered == "true" ? "1" : lowered == "false" ? "0" : std::string_view(lowered);
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  const size_t e = text.find('e');
  const std::optional<int> exponent = e == std::string_view::npos ? 0 : read<int>(text.substr(e + 1));
  std::string digits(text.substr(0, e));
  const size_t point = std::min(digits.find('.'), digits.size());
  digits.erase(point, 1);
  if (!exponent || *exponent > kLargestExponent || *exponent < -kLargestExponent) return std::nullopt;
  if (digits.empty() || digits.find_first_not_of("0123456789") != std::string::npos) return std::nullopt;

  const std::string zeros(kLargestExponent, '0');
  digits = zeros + digits + zeros;
  std::string whole = digits.substr(0, point + kLargestExponent + *exponent);
  std::string fraction = digits.substr(whole.size());
  whole.erase(0, whole.find_first_not_of('0'));
  fraction.erase(fraction.find_last_not_of('0') + 1);
  if (whole.size() > width || fraction.size() > scale) return std::nullopt;
  const bool zero = whole.empty() && fraction.empty();
  fraction.resize(scale, '0');
  return fmt::format("{}{}{}{}", negative && !zero ? "-" : "", whole.empty() ? "0" : whole, scale > 0 ? "." : "",
                     fraction);
}

Result integer(std::string_view literal, unsigned bits, bool is_unsigned) {
  const Result text = exact_number(literal, 20, 0);
  if (!text) return std::nullopt;
  if (is_unsigned) {
    const auto number = read<uint64_t>(*text);
    return number && *number >> (bits - 1) <= 1 ? text : std::nullopt;
  }
  const auto number = read<int64_t>(*text);
  return number && (*number < 0 ? ~*number : *number) >> (bits - 1) == 0 ? text : std::nullopt;
}

Result year(std::string_view literal) {
  const Result text = exact_number(literal, 4, 0);
  const int number = read<int>(text.value_or("")).value_or(-1);
  return number == 0 || (number >= 1901 && number <= 2155) ? text : std::nullopt;
}

template <typename Real>
Result real(std::string_view literal) {
  const auto number = read<Real>(exact_number(literal, 1, 0).value_or(std::string(base::trim(literal))));
  return number && std::isfinite(*number) ? Result(text_of(*number)) : std::nullopt;
}

bool fits(uint32_t microsecond, uint8_t digits) {
  return microsecond % static_cast<uint32_t>(std::lround(std::pow(10, 6 - digits))) == 0;
}

Result time_of_day(const Column& column, std::string_view literal) {
  literal = base::trim(literal);
  const bool negative = literal.starts_with('-');
  const auto parts = base::split(literal.substr(negative ? 1 : 0), ':');
  if (parts.size() < 2 || parts.size() > 3) return std::nullopt;
  const auto hour = read<uint16_t>(parts[0]);
  const auto minute = read<uint8_t>(parts[1]);
  const auto second = parts.size() == 3 ? read<double>(parts[2]) : 0;
  if (!hour || *hour > 838 || !minute || *minute > 59 || !second || !(*second >= 0 && *second < 60))
    return std::nullopt;
  const auto whole = static_cast<uint8_t>(*second);
  const auto microsecond = static_cast<uint32_t>(std::lround((*second - whole) * 1e6));
  if (!fits(microsecond, column.scale)) return std::nullopt;
  return text_of(binlog::Time{negative, *hour, *minute, whole, column.scale, microsecond});
}

// A TIMESTAMP needs a zone, and the others must have none.
Result date_or_time(const Column& column, std::string_view literal) {
  literal = base::trim(literal);
  binlog::DateTime value{.time = {.digits = column.scale}};
  if (!literal.starts_with("0000-00-00") || literal.find_first_not_of("0-:. TZ") != std::string_view::npos) {
    const auto instant = parse_instant(fmt::format("{}{}", literal, column.type == ColumnType::timestamp ? "" : "Z"));
    if (!instant) return std::nullopt;
    if (column.type == ColumnType::date && *instant != std::chrono::floor<std::chrono::days>(*instant))
      return std::nullopt;
    value = utc_date_time(*instant, column.scale);
  }
  if (!fits(value.time.microsecond, column.scale)) return std::nullopt;
  if (column.type == ColumnType::date) return text_of(value.date);
  return column.type == ColumnType::datetime ? text_of(value) : text_of(binlog::Timestamp{value});
}

Result string(const Column& column, std::string_view literal) {
  const bool fixed = column.type == ColumnType::fixed_string;
  const bool bounded = column.type != ColumnType::blob;
  std::string text(literal);
  if (column.charset.is_binary()) {
    if (bounded && text.size() > column.size) return std::nullopt;
    if (fixed) text.resize(column.size);
    return text_of(binlog::Bytes{text});
  }
  if (fixed) text.erase(text.find_last_not_of(' ') + 1);
  const auto characters = std::ranges::count_if(text, base::starts_character);
  return bounded && characters > column.size ? std::nullopt : Result(text);
}

std::optional<size_t> label_index(const Column& column, std::string_view literal) {
  auto found = std::ranges::find(column.labels, literal);
  if (found == column.labels.end())
    found = std::ranges::find(column.labels, base::lower_case(literal), base::lower_case);
  return found == column.labels.end() ? std::nullopt : std::optional<size_t>(found - column.labels.begin());
}

// An empty string is an empty SET, and what an ENUM holds in place of a wrong value.
Result labels(const Column& column, std::string_view literal) {
  if (literal.empty()) return "";
  std::set<size_t> indexes;
  for (const auto label : column.type == ColumnType::set ? base::split(literal, ',') : std::vector{literal}) {
    const auto index = label_index(column, label);
    if (!index) return std::nullopt;
    indexes.insert(*index);
  }
  std::string text;
  for (const size_t index : indexes) text += (text.empty() ? "" : ",") + column.labels[index];
  return text;
}

}  // namespace

Result text_in_column(const Column& column, std::string_view literal) {
  switch (column.type) {
    case ColumnType::integer:
      return integer(literal, column.size * 8, column.is_unsigned);
    case ColumnType::bit:
      return integer(literal, column.size, true);
    case ColumnType::year:
      return year(literal);
    case ColumnType::decimal:
      return exact_number(literal, column.size - column.scale, column.scale);
    case ColumnType::float32:
      return real<float>(literal);
    case ColumnType::float64:
      return real<double>(literal);
    case ColumnType::time:
      return time_of_day(column, literal);
    case ColumnType::date:
    case ColumnType::datetime:
    case ColumnType::timestamp:
      return date_or_time(column, literal);
    case ColumnType::fixed_string:
    case ColumnType::var_string:
    case ColumnType::blob:
      return string(column, literal);
    case ColumnType::enumeration:
    case ColumnType::set:
      return labels(column, literal);
    default:
      return std::nullopt;
  }
}

std::vector<std::string> texts_in_column(const binlog::TableDef& table, const Condition& condition) {
  const Column& column = table.columns[find_column(table, condition.column)];
  std::vector<std::string> texts;
  for (const std::string& written : condition.any_of) {
    Result text = text_in_column(column, written);
    if (!text) {
      throw base::ConfigError(fmt::format("{}: {}.{} can never be \"{}\"", condition.column.origin, table.name.text(),
                                          column.name, written),
                              suggest_literal(column, written));
    }
    texts.push_back(std::move(*text));
  }
  return texts;
}

std::string suggest_literal(const Column& column, std::string_view literal) {
  switch (column.type) {
    case ColumnType::enumeration:
    case ColumnType::set:
      return base::suggest(literal, column.labels);
    case ColumnType::date:
      return "write a date, such as 2025-03-04";
    case ColumnType::time:
      return "write a time within the column's precision, such as 05:06:07";
    case ColumnType::datetime:
      return "write a time without a zone and within the column's precision, such as 2025-03-04T05:06:07";
    case ColumnType::timestamp:
      return "write a time with its zone and within the column's precision, such as 2025-03-04T05:06:07Z";
    case ColumnType::fixed_string:
    case ColumnType::var_string:
      return "write text that is short enough for the column";
    case ColumnType::json:
    case ColumnType::geometry:
    case ColumnType::vector:
      return "such a column can only be tested with { null = true } or { null = false }";
    default:
      return "write a number within the column's range and scale";
  }
}

}  // namespace connector
