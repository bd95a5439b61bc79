#include "connector/config/names.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/words.h"
#include "sinks/topic_name.h"

namespace connector {
namespace {

// The first `wanted` outside quotes and backticks; `||` is not a |. A quote that never closes is part of a column's
// name.
size_t find_unquoted(std::string_view text, char wanted, size_t from = 0) {
  char quote = 0;
  for (size_t at = from; at < text.size(); ++at) {
    const char c = text[at];
    if (quote != 0) {
      if (c == '\\' && quote != '`') ++at;
      if (c == quote) quote = 0;
    } else if (c == '\'' || c == '"' || c == '`') {
      quote = c;
    } else if (text.substr(at, 2) == "||") {
      ++at;
    } else if (c == wanted) {
      return at;
    }
  }
  return quote == 0 ? std::string_view::npos : text.find(wanted, from);
}

bool is_one_quoted_name(std::string_view text) {
  if (text.size() <= 2 || text.front() != '`' || text.back() != '`') return false;
  for (size_t at = 1; at + 1 < text.size(); ++at) {
    if (text[at] != '`') continue;
    ++at;
    if (text[at] != '`' || at + 1 == text.size()) return false;
  }
  return true;
}

}  // namespace

std::vector<std::string> split_name(std::string_view text) {
  std::vector<std::string> parts(1);
  bool quoted = false;
  text = base::trim(text);
  for (size_t at = 0; at < text.size(); ++at) {
    if (quoted && text.substr(at, 2) == "``") {
      parts.back() += text[at++];
    } else if (text[at] == '`') {
      quoted = !quoted;
    } else if (text[at] == '.' && !quoted) {
      parts.emplace_back();
    } else {
      parts.back() += text[at];
    }
  }
  return parts;
}

binlog::TablePattern parse_table(std::string_view text, std::string_view subject) {
  const std::vector<std::string> parts = split_name(text);
  if (parts.size() != 2 || parts[0].empty() || parts[1].empty()) {
    throw base::ConfigError(
        fmt::format("{}: \"{}\" is not DATABASE.TABLE", subject, text),
        "write shop.orders, or shop.* for a whole database; put a name that has a dot in `backticks`");
  }
  return {parts[0], parts[1]};
}

ColumnName parse_column(std::string_view text, const Setting& setting) {
  text = base::trim(text);
  if (text.size() > 2 && text.front() == '`' && text.back() == '`') return {split_name(text).front(), setting.origin};
  if (text.find('|') != std::string_view::npos)
    setting.fail("cannot have a conversion", "remove the | and what follows");
  if (text.empty()) setting.fail("names no column", "write a column's name");
  return {std::string(text), setting.origin};
}

ColumnName parse_converted_column(std::string_view text, const Setting& setting) {
  text = base::trim(text);
  const size_t bar = find_unquoted(text, '|');
  const std::string_view value = base::trim(text.substr(0, bar));
  ColumnName column = value.empty() || is_one_quoted_name(value)
                          ? parse_column(value, setting)
                          : ColumnName{.name = std::string(value), .origin = setting.origin, .may_be_expression = true};
  if (bar == std::string_view::npos) return column;

  // In the order of Conversion::Kind, between `none` and `pattern`.
  const std::vector<std::string> names = {"instant", "local", "epoch_ms", "number", "text",
                                          "bool",    "json",  "uuid",     "int32",  "int64"};
  const std::string written(base::trim(text.substr(bar + 1)));
  const auto found = std::ranges::find(names, base::lower_case(written));
  if (found == names.end() && written.find('%') == std::string::npos) {
    setting.fail(fmt::format("has the unknown conversion `{}`", written),
                 base::suggest(written, names) + " (a pattern is written %Y-%m-%d %H:%M:%S)");
  }
  column.conversion = {static_cast<Conversion::Kind>(1 + (found - names.begin())), written};
  return column;
}

std::vector<Condition> parse_conditions(const Setting& table) {
  if (table.kind != Setting::Kind::table)
    table.fail("must be a table", fmt::format("write {} = {{ status = 1 }}", table.key));
  std::vector<Condition> conditions;
  for (const Setting& entry : table.entries()) {
    Condition condition{parse_column(entry.key, entry)};
    for (const Setting& item : entry.some_items()) {
      if (item.kind == Setting::Kind::table) {
        item.allow_only({"null"});
        (item.require("null", "true").flag() ? condition.or_null : condition.or_not_null) = true;
      } else {
        condition.any_of.push_back(item.scalar());
      }
    }
    conditions.push_back(std::move(condition));
  }
  return conditions;
}

std::vector<ColumnPair> parse_match(const Setting& table) {
  const Setting& match = table.require("match", R"({ order_id = "id" })");
  std::vector<ColumnPair> pairs;
  for (const Setting& entry : match.entries()) {
    pairs.push_back({parse_column(entry.key, entry), parse_column(entry.text(), entry)});
  }
  if (pairs.empty()) match.fail("is empty", R"(write match = { order_id = "id" }: their column, then this table's)");
  return pairs;
}

Template parse_template(const Setting& setting) {
  Template result{setting.scalar(), {""}};
  const std::string_view text = result.written;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text.substr(at, 2) == "{{" || text.substr(at, 2) == "}}") {
      result.literals.back() += text[at++];
    } else if (text[at] != '{' && text[at] != '}') {
      result.literals.back() += text[at];
    } else if (const size_t end = find_unquoted(text, '}', at); end != at && end != std::string_view::npos) {
      result.columns.push_back(parse_converted_column(text.substr(at + 1, end - at - 1), setting));
      result.literals.emplace_back();
      at = end;
    } else {
      setting.fail("has a brace without its partner", "write {column}, or {{ and }} for literal braces");
    }
  }
  return result;
}

void require_topic_characters(std::string_view text, const Setting& setting) {
  if (!std::ranges::all_of(text, sinks::is_topic_character)) {
    setting.fail("has a character that a topic's name cannot have", "use only a-z, A-Z, 0-9, and . _ -");
  }
}

}  // namespace connector
