#include "binlog/schema/defaults.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "base/letter_case.h"
#include "base/words.h"
#include "binlog/client/exact_number.h"

namespace binlog {
namespace {

using LiteralKind = DefaultLiteral::Kind;

constexpr std::string_view kDecimalDigits = "0123456789";

uint64_t leading_number(std::string_view digits) {
  uint64_t number = 0;
  std::from_chars(digits.begin(), digits.end(), number);
  return number;
}

std::string number_of_bits(std::string_view bytes) {
  uint64_t number = 0;
  for (const char byte : bytes) number = (number << 8) | static_cast<uint8_t>(byte);
  return std::to_string(number);
}

std::optional<std::string> rounded(std::string_view text, int scale) {
  ExactNumber number;
  std::string buffer;
  if (!number.parse(text)) return std::nullopt;
  number.round(scale);
  return std::string(number.text(scale, buffer));
}

std::optional<std::string> real_default(std::string_view text, const Declaration& declared) {
  double number = 0;
  if (std::from_chars(text.begin(), text.end(), number).ec != std::errc()) return std::nullopt;
  if (declared.size > 0) number = std::stod(fmt::format("{:.{}f}", number, declared.scale));
  return fmt::to_string(number);
}

uint64_t with_century(uint64_t year) { return year + (year < 70 ? 2000 : year < 100 ? 1900 : 0); }

// The runs of digits in a date or a time. Without separators, each part but the first has two digits.
std::vector<std::string_view> parts_of(std::string_view text, size_t compact_parts) {
  std::vector<std::string_view> parts;
  for (size_t at = 0; (at = text.find_first_of(kDecimalDigits, at)) != std::string_view::npos;
       at += parts.back().size())
    parts.push_back(text.substr(at, text.find_first_not_of(kDecimalDigits, at) - at));
  if (parts.size() != 1) return parts;
  std::string_view digits = parts.front();
  parts.assign(compact_parts, "");
  for (size_t part = compact_parts; --part > 0; digits.remove_suffix(parts[part].size()))
    parts[part] = digits.substr(digits.size() - std::min<size_t>(digits.size(), 2));
  parts.front() = digits;
  return parts;
}

// Takes the fraction of a second off the end of `text`. A fraction that would round up to a whole second is cut.
std::string take_fraction(std::string_view& text, size_t scale) {
  const size_t point = text.rfind('.');
  const bool has_one = point != std::string_view::npos && std::ranges::count(text, '.') % 2 == 1;
  const std::string digits(has_one ? text.substr(point + 1) : "");
  if (has_one) text = text.substr(0, point);
  if (scale == 0) return "";
  const std::string exact =
      rounded("0." + digits + '0', static_cast<int>(scale)).value_or("0." + std::string(scale, '0'));
  return exact.starts_with('1') ? '.' + std::string(scale, '9') : exact.substr(1);
}

std::string time_default(std::string_view text, size_t scale) {
  const std::string fraction = take_fraction(text, scale);
  std::vector<std::string_view> parts = parts_of(text, 3);
  uint64_t days = 0;
  if (parts.size() == 6) parts.erase(parts.begin(), parts.begin() + 3);  // a date comes first
  if (parts.size() > 1 && std::ranges::count(text, ' ') == 1 && std::ranges::count(text, '-') <= 1) {
    days = leading_number(parts.front());
    parts.erase(parts.begin());
  }
  parts.resize(3);
  return fmt::format("{}{:02}:{:02}:{:02}{}", text.starts_with('-') ? "-" : "", (24 * days) + leading_number(parts[0]),
                     leading_number(parts[1]), leading_number(parts[2]), fraction);
}

std::string moment_default(std::string_view text, const SchemaColumn& column) {
  constexpr size_t kCompactDate = 8;
  const std::string fraction = take_fraction(text, column.declared->scale);
  std::vector<std::string_view> parts = parts_of(text, text.size() <= kCompactDate ? 3 : 6);
  parts.resize(6);
  const auto part = [&](size_t index) { return leading_number(parts[index]); };
  const bool lacks_century = parts[0].size() <= 2 && part(0) + part(1) + part(2) > 0;
  std::string date =
      fmt::format("{:04}-{:02}-{:02}", lacks_century ? with_century(part(0)) : part(0), part(1), part(2));
  if (column.type == ColumnType::date) return date;
  return fmt::format("{} {:02}:{:02}:{:02}{}", date, part(3), part(4), part(5), fraction);
}

// A label can be given in another letter case, or by its number.
std::string labels_default(const DefaultLiteral& literal, const SchemaColumn& column) {
  const bool is_set = column.type == ColumnType::set;
  const uint64_t number = leading_number(literal.bytes);
  const std::vector<std::string_view> names =
      is_set ? base::split(literal.bytes, ',') : std::vector<std::string_view>{literal.bytes};
  const auto is_named = [&](const std::string& label) {
    return std::ranges::any_of(names, [&](std::string_view name) {
      if (std::ranges::count(column.labels, name) > 0) return name == label;
      return base::lower_case(name.substr(0, name.find_last_not_of(' ') + 1)) == base::lower_case(label);
    });
  };
  std::vector<std::string_view> chosen;
  for (size_t i = 0; i < column.labels.size(); ++i) {
    const bool is_numbered = is_set ? i < 64 && ((number >> i) & 1) != 0 : number == i + 1;
    if (literal.kind == LiteralKind::number ? is_numbered : is_named(column.labels[i]))
      chosen.emplace_back(column.labels[i]);
  }
  return chosen.empty() && literal.kind != LiteralKind::number ? literal.bytes : fmt::to_string(fmt::join(chosen, ","));
}

std::string string_default(const DefaultLiteral& literal, const SchemaColumn& column) {
  std::string text = literal.bytes;
  const bool is_fixed = column.type == ColumnType::fixed_string;
  if (column.charset == "binary") {
    if (is_fixed) text.resize(std::min<size_t>(column.length, UINT8_MAX));
    return text;
  }
  if (std::string scratch; literal.kind == LiteralKind::bits)
    text = Charset::named(column.charset).value_or(Charset()).to_utf8(literal.bytes, scratch);
  if (is_fixed) text.erase(text.find_last_not_of(' ') + 1);
  return text;
}

}  // namespace

DefaultLiteral read_default(Lexer& sql) {
  if (sql.accept_any({"CURRENT_TIMESTAMP", "NOW", "LOCALTIME", "LOCALTIMESTAMP"})) {
    if (sql.peek().is("(")) sql.skip();
    return {LiteralKind::current_time};
  }
  if (sql.peek().is_any({"TRUE", "FALSE"})) return {LiteralKind::number, sql.take().is("TRUE") ? "1" : "0"};
  // A character set, N or DATE can come before a literal.
  const Token::Kind second = sql.peek_second().kind;
  if (sql.peek().kind == Token::Kind::word && (second == Token::Kind::string || second == Token::Kind::bits))
    sql.take();
  if (sql.peek().kind == Token::Kind::bits) return {LiteralKind::bits, sql.bytes()};
  if (sql.peek().kind == Token::Kind::string) {
    DefaultLiteral literal{LiteralKind::text};
    while (sql.peek().kind == Token::Kind::string) literal.bytes += sql.string();
    return literal;
  }
  std::string number = sql.accept("-") ? "-" : "";
  sql.accept("+");
  if (sql.accept(".")) number += "0.";
  const std::string_view word = sql.peek().raw;
  sql.skip();
  if (word.find_first_of(kDecimalDigits) != 0) return {};
  return {LiteralKind::number, number.append(word)};
}

DefaultLiteral listed_default(std::string_view text, std::string_view extra, ColumnType type, bool is_binary) {
  const bool is_moment = type == ColumnType::datetime || type == ColumnType::timestamp;
  if (is_moment && text.starts_with(kCurrentTime)) return {LiteralKind::current_time};
  if (extra.find("DEFAULT_GENERATED") != std::string_view::npos) return {};
  if (type == ColumnType::bit) {
    Lexer sql({text}, false);
    return read_default(sql);
  }
  const auto bytes = is_binary && text.starts_with("0x") ? base::from_hex(text.substr(2)) : std::nullopt;
  return bytes ? DefaultLiteral{LiteralKind::bits, *bytes} : DefaultLiteral{LiteralKind::text, std::string(text)};
}

std::optional<std::string> settle_default(const DefaultLiteral& literal, const SchemaColumn& column) {
  using enum ColumnType;
  if (literal.kind == LiteralKind::none) return std::nullopt;
  if (literal.kind == LiteralKind::current_time) return std::string(kCurrentTime);
  if (column.is_string()) return string_default(literal, column);
  if (column.has_labels()) return labels_default(literal, column);
  const bool is_bytes = literal.kind == LiteralKind::bits || (column.type == bit && literal.kind == LiteralKind::text);
  std::string text = is_bytes ? number_of_bits(literal.bytes) : std::string(base::trim(literal.bytes));
  if (text.starts_with('+')) text.erase(0, 1);
  switch (column.type) {
    case integer:
    case bit:
      return rounded(text, 0);
    case decimal:
      return rounded(text, column.declared->scale);
    case float32:
    case float64:
      return real_default(text, *column.declared);
    case year: {
      const bool is_zero = leading_number(text) == 0 && (literal.kind != LiteralKind::text || text.size() == 4);
      return std::to_string(is_zero ? 0 : with_century(leading_number(text)));
    }
    case time:
      return time_default(text, column.declared->scale);
    case date:
    case datetime:
    case timestamp:
      return moment_default(text, column);
    default:
      return std::nullopt;
  }
}

}  // namespace binlog
