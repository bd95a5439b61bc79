#include "connector/config/names.h"

#include <fmt/format.h>

#include <algorithm>

#include "connector/config/error.h"
#include "connector/config/unsupported.h"
#include "connector/config/words.h"

namespace connector {

std::vector<std::string> split_name(std::string_view text) {
  std::vector<std::string> parts(1);
  bool quoted = false;
  text = trim(text);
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
    throw ConfigError(fmt::format("{}: \"{}\" is not DATABASE.TABLE", subject, text),
                      "write shop.orders, or shop.* for a whole database; put a name that has a dot in `backticks`");
  }
  return {parts[0], parts[1]};
}

ColumnName parse_column(std::string_view text, const Setting& setting) {
  text = trim(text);
  if (text.size() > 2 && text.front() == '`' && text.back() == '`') return {split_name(text).front(), setting.origin};
  if (text.find('|') != std::string_view::npos) refuse_if_unsupported("column", "| conversion", setting.subject());
  if (text.empty()) setting.fail("names no column", "write a column's name");
  return {std::string(text), setting.origin};
}

Template parse_template(const Setting& setting) {
  Template result{setting.scalar(), {""}};
  const std::string_view text = result.written;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text.substr(at, 2) == "{{" || text.substr(at, 2) == "}}") {
      result.literals.back() += text[at++];
    } else if (text[at] != '{' && text[at] != '}') {
      result.literals.back() += text[at];
    } else if (const size_t end = text.find('}', at); end != at && end != std::string_view::npos) {
      result.columns.push_back(parse_column(text.substr(at + 1, end - at - 1), setting));
      result.literals.emplace_back();
      at = end;
    } else {
      setting.fail("has a brace without its partner", "write {column}, or {{ and }} for literal braces");
    }
  }
  return result;
}

bool is_topic_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '.' || c == '_' || c == '-';
}

void require_topic_characters(std::string_view text, const Setting& setting) {
  if (!std::ranges::all_of(text, is_topic_character)) {
    setting.fail("has a character that a topic's name cannot have", "use only a-z, A-Z, 0-9, and . _ -");
  }
}

}  // namespace connector
