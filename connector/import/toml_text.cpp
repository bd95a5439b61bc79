#include "connector/import/toml_text.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/json.h"

namespace connector {

std::string toml_text(std::string_view text) {
  const auto needs_escape = [](unsigned char c) { return c == '\'' || c < ' '; };
  // Regular expressions read better without doubled backslashes.
  if (text.find('\\') != std::string_view::npos && std::ranges::none_of(text, needs_escape))
    return fmt::format("'{}'", text);
  std::string quoted;
  base::append_json_string(quoted, text);
  return quoted;
}

std::string toml_literal(std::string_view text) {
  std::string escaped(text);
  for (size_t at = 0; (at = escaped.find("${", at)) != std::string::npos; at += 3) escaped.insert(at, 1, '$');
  return toml_text(escaped);
}

std::string toml_list(const std::vector<std::string>& literals) {
  std::vector<std::string> items(literals.size());
  std::ranges::transform(literals, items.begin(), toml_literal);
  return fmt::format("[{}]", fmt::join(items, ", "));
}

void TomlKeys::add(std::string_view key, std::string_view value) {
  const auto is_bare = [](char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '-'; };
  lines_.push_back(
      fmt::format("{} = {}", std::ranges::all_of(key, is_bare) ? std::string(key) : toml_text(key), value));
}

void TomlKeys::add_literal(std::string_view key, std::string_view text) {
  if (!text.empty()) add(key, toml_literal(text));
}

void TomlKeys::add_list(std::string_view key, const std::vector<std::string>& literals) {
  if (!literals.empty()) add(key, toml_list(literals));
}

void TomlKeys::add_tables(std::string_view key, const std::vector<TomlKeys>& tables) {
  if (tables.empty()) return;
  if (tables.size() == 1) return add(key, '[' + tables.front().as_inline_table() + ']');
  std::string list = "[\n";
  for (const TomlKeys& table : tables) list += "  " + table.as_inline_table() + ",\n";
  add(key, list + ']');
}

std::string TomlKeys::as_lines() const { return fmt::format("{}\n", fmt::join(lines_, "\n")); }

std::string TomlKeys::as_inline_table() const { return fmt::format("{{ {} }}", fmt::join(lines_, ", ")); }

}  // namespace connector
