#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace connector {

// A string that keeps its variables.
std::string toml_text(std::string_view text);
// A string without variables: each ${ in it is escaped.
std::string toml_literal(std::string_view text);
std::string toml_list(const std::vector<std::string>& literals);

// The keys of a table, in order. Values are TOML already.
class TomlKeys {
 public:
  void add(std::string_view key, std::string_view value);
  // Both leave out what is empty, which stands for a default.
  void add_literal(std::string_view key, std::string_view text);
  void add_list(std::string_view key, const std::vector<std::string>& literals);
  // One table to a line.
  void add_tables(std::string_view key, const std::vector<TomlKeys>& tables);

  bool empty() const { return lines_.empty(); }
  std::string as_lines() const;
  std::string as_inline_table() const;

 private:
  std::vector<std::string> lines_;
};

}  // namespace connector
