#pragma once

#include <chrono>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace connector {

// One value of a TOML file, with its line. An accessor throws ConfigError if the value is not what it asks for.
struct Setting {
  enum class Kind { text, number, boolean, time, list, table };

  Kind kind = Kind::table;
  std::string key;                // a list's items have the list's key
  std::string path;               // the keys from the top, with dots between
  std::string origin;             // FILE:LINE
  std::string written;            // a scalar, before ${...} is filled in
  std::vector<Setting> children;  // in the order they were written

  static Setting load(const std::filesystem::path& file);

  // The start of an error's text: FILE:LINE and the path.
  std::string subject() const;
  [[noreturn]] void fail(std::string_view problem, std::string fix) const;

  // Appends its keys and scalars as they are written, for a hash.
  void append_written(std::string& out) const;

  // Any scalar, with ${...} filled in.
  std::string scalar() const;
  // These insist on their kind. `flag` also takes a string, so that a variable can set it.
  std::string text() const;
  std::string url() const;
  bool flag() const;
  uint64_t positive_number() const;
  std::chrono::milliseconds duration() const;
  const std::vector<Setting>& entries() const;

  // A list's items; anything else is a list of one.
  std::span<const Setting> items() const;
  // As `items`, but an empty list is an error.
  std::span<const Setting> some_items() const;

  // These are for a table. `example` is a value for the error to show.
  void allow_only(const std::vector<std::string>& keys) const;
  const Setting* find(std::string_view name) const;
  const Setting& require(std::string_view name, std::string_view example) const;
  // The values in a table and its subtables, by their dotted names: `a.b = 1` and `"a.b" = 1` come out the same.
  std::vector<Setting> flattened() const;
};

}  // namespace connector
