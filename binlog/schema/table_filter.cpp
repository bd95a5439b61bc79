#include "binlog/schema/table_filter.h"

#include <algorithm>
#include <array>

#include "base/letter_case.h"

namespace binlog {
namespace {

bool is_wild(std::string_view pattern) { return pattern.find('*') != std::string_view::npos; }

// gh-ost's copy, change log, checkpoint and old table, and pt-online-schema-change's copy and old table.
bool is_shadow(std::string_view table) {
  constexpr std::array<std::string_view, 6> kSuffixes{"_gho", "_ghc", "_ghk", "_del", "_new", "_old"};
  return table.starts_with('_') && std::ranges::any_of(kSuffixes, [&](std::string_view suffix) {
           return table.size() > suffix.size() + 1 && table.ends_with(suffix);
         });
}

// `runs`, if given, gets what each * stands for.
bool fits(std::string_view pattern, std::string_view text, std::vector<std::string_view>* runs = nullptr) {
  size_t star = pattern.find('*');
  if (star == std::string_view::npos) return pattern == text;
  if (!text.starts_with(pattern.substr(0, star))) return false;
  text.remove_prefix(star);
  for (;;) {
    pattern.remove_prefix(star + 1);
    star = pattern.find('*');
    const bool is_last = star == std::string_view::npos;
    const size_t found = is_last ? text.rfind(pattern) : text.find(pattern.substr(0, star));
    if (found == std::string_view::npos) return false;
    if (runs != nullptr) runs->push_back(text.substr(0, found));
    if (is_last) return text.ends_with(pattern);
    text.remove_prefix(found + star);
  }
}

bool fits(std::string_view pattern, std::string_view text, bool fold_case) {
  return fold_case ? fits(base::lower_case(pattern), base::lower_case(text)) : fits(pattern, text);
}

std::string transfer(std::string_view pattern, std::string_view text, std::string_view other) {
  std::vector<std::string_view> runs;
  fits(pattern, text, &runs);
  std::string result;
  size_t next = 0;
  for (const char c : other) result += c == '*' ? runs.at(next++) : std::string_view(&c, 1);
  return result;
}

}  // namespace

bool is_system_schema(std::string_view database) {
  return database == "mysql" || database == "sys" || database == "information_schema" ||
         database == "performance_schema" || database.starts_with("mysql_innodb_cluster_metadata");
}

bool TablePattern::matches(const TableName& name, bool fold_case) const {
  if (is_wild(table) && is_shadow(name.table)) return false;
  return matches_database(name.database, fold_case) && fits(table, name.table, fold_case);
}

bool TablePattern::matches_database(std::string_view name, bool fold_case) const {
  return !(is_wild(database) && is_system_schema(name)) && fits(database, name, fold_case);
}

TableName TablePattern::partner(const TableName& name, const TablePattern& other, bool fold_case) const {
  const TableName own = stored_name({database, table}, fold_case);
  const TableName stored = stored_name(name, fold_case);
  return stored_name(
      {transfer(own.database, stored.database, other.database), transfer(own.table, stored.table, other.table)},
      fold_case);
}

bool TablePattern::has_wildcard() const { return is_wild(database) || is_wild(table); }

bool TableFilter::matches(const TableName& name, bool fold_case) const {
  const auto names_it = [&](const TablePattern& pattern) { return pattern.matches(name, fold_case); };
  return std::ranges::any_of(include, names_it) && std::ranges::none_of(exclude, names_it);
}

bool TableFilter::reaches(std::string_view database, bool fold_case) const {
  return std::ranges::any_of(
      include, [&](const TablePattern& pattern) { return pattern.matches_database(database, fold_case); });
}

}  // namespace binlog
