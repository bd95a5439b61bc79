#include "binlog/schema/table_filter.h"

#include <algorithm>
#include <array>

#include "base/letter_case.h"

namespace binlog {
namespace {

bool is_wild(std::string_view pattern) { return pattern.find_first_of("*#") != std::string_view::npos; }
bool is_wildcard(char c) { return c == '*' || c == '#'; }

// gh-ost's copy, change log, checkpoint and old table, and pt-online-schema-change's copy and old table.
bool is_shadow(std::string_view table) {
  constexpr std::array<std::string_view, 6> kSuffixes{"_gho", "_ghc", "_ghk", "_del", "_new", "_old"};
  return table.starts_with('_') && std::ranges::any_of(kSuffixes, [&](std::string_view suffix) {
           return table.size() > suffix.size() + 1 && table.ends_with(suffix);
         });
}

constexpr std::string_view kDigits = "0123456789";

// Holds one text against one pattern. A * takes as little as it can, and a # as much.
class Match {
 public:
  Match(std::string_view pattern, std::string_view text)
      : pattern_(pattern), text_(text), has_failed_((pattern.size() + 1) * (text.size() + 1)), fits_(fits_from(0, 0)) {}

  bool fits() const { return fits_; }
  // What each wildcard stands for. They borrow from the text.
  const std::vector<std::string_view>& runs() const { return runs_; }

 private:
  bool fits_from(size_t in_pattern, size_t in_text) {
    for (; in_pattern < pattern_.size() && !is_wildcard(pattern_[in_pattern]); ++in_pattern, ++in_text) {
      if (in_text == text_.size() || text_[in_text] != pattern_[in_pattern]) return false;
    }
    if (in_pattern == pattern_.size()) return in_text == text_.size();
    const size_t place = (in_pattern * (text_.size() + 1)) + in_text;
    if (has_failed_[place]) return false;

    const std::string_view rest = text_.substr(in_text);
    const bool is_star = pattern_[in_pattern] == '*';
    const size_t digits = rest.starts_with('#') ? 1 : std::min(rest.find_first_not_of(kDigits), rest.size());
    for (size_t tried = 0; tried < (is_star ? rest.size() + 1 : digits); ++tried) {
      runs_.push_back(rest.substr(0, is_star ? tried : digits - tried));
      if (fits_from(in_pattern + 1, in_text + runs_.back().size())) return true;
      runs_.pop_back();
    }
    has_failed_[place] = true;
    return false;
  }

  std::string_view pattern_;
  std::string_view text_;
  std::vector<bool> has_failed_;  // by both places, so that many wildcards do not take exponential time
  std::vector<std::string_view> runs_;
  bool fits_;
};

bool fits(std::string_view pattern, std::string_view text) {
  const size_t wildcard = pattern.find_first_of("*#");
  if (wildcard == std::string_view::npos) return pattern == text;
  return text.starts_with(pattern.substr(0, wildcard)) && Match(pattern, text).fits();
}

bool fits(std::string_view pattern, std::string_view text, bool fold_case) {
  return fold_case ? fits(base::lower_case(pattern), base::lower_case(text)) : fits(pattern, text);
}

bool has_as_many_wildcards(std::string_view pattern, std::string_view other) {
  return std::ranges::count_if(pattern, is_wildcard) == std::ranges::count_if(other, is_wildcard);
}

// Where the two differ in their number of wildcards, only the * pair up, and a # of `other` is itself.
std::string transfer(std::string_view pattern, std::string_view text, std::string_view other) {
  const bool pairs_all = has_as_many_wildcards(pattern, other);
  const Match match(pattern, text);
  std::vector<std::string_view> runs;
  size_t next = 0;
  for (const char c : pattern) {
    if (c == '*' || (c == '#' && pairs_all)) runs.push_back(match.runs().at(next));
    if (is_wildcard(c)) ++next;
  }
  std::string result;
  next = 0;
  for (const char c : other) result += c == '*' || (c == '#' && pairs_all) ? runs.at(next++) : std::string_view(&c, 1);
  return result;
}

}  // namespace

bool is_system_schema(std::string_view database) {
  return database == "mysql" || database == "sys" || database == "information_schema" ||
         database == "performance_schema" || database.starts_with("mysql_innodb_cluster_metadata");
}

TablePattern TablePattern::of_regexes(const std::string& database, const std::string& name, std::string_view subject) {
  return {"*", "*", Regexes{{database, base::Regex::Case::any, subject}, {name, base::Regex::Case::any, subject}}};
}

bool TablePattern::matches(const TableName& name, bool fold_case) const {
  if (is_wild(table) && is_shadow(name.table)) return false;
  if (regexes && !regexes->name.matches(name.text())) return false;
  return matches_database(name.database, fold_case) && fits(table, name.table, fold_case);
}

bool TablePattern::matches_database(std::string_view name, bool fold_case) const {
  if (regexes && !regexes->database.matches(name)) return false;
  return !(is_wild(database) && is_system_schema(name)) && fits(database, name, fold_case);
}

TableName TablePattern::partner(const TableName& name, const TablePattern& other, bool fold_case) const {
  const TableName own = stored_name({database, table}, fold_case);
  const TableName stored = stored_name(name, fold_case);
  return stored_name(
      {transfer(own.database, stored.database, other.database), transfer(own.table, stored.table, other.table)},
      fold_case);
}

bool TablePattern::pairs_with(const TablePattern& other) const {
  const auto pairs = [](std::string_view ours, std::string_view theirs) {
    const auto stars = std::ranges::count(theirs, '*');
    return stars == 0 || stars == std::ranges::count(ours, '*') || has_as_many_wildcards(ours, theirs);
  };
  return pairs(database, other.database) && pairs(table, other.table);
}

std::string TablePattern::logical_table(const TableName& name, bool fold_case) const {
  const std::string own = stored_name({database, table}, fold_case).table;
  const std::string stored = stored_name(name, fold_case).table;
  const Match match(own, stored);
  if (!match.fits() || own.find('#') == std::string::npos) {
    const size_t last = stored.find_last_not_of(kDigits);
    const bool has_number = last != std::string::npos && last > 0 && last + 1 < stored.size() && stored[last] == '_';
    return has_number ? stored.substr(0, last) : stored;
  }
  std::string logical;
  size_t next = 0;
  for (const char c : own) {
    const std::string_view run = is_wildcard(c) ? match.runs()[next++] : std::string_view(&c, 1);
    if (c != '#') logical += run;
    if (c == '#' && logical.ends_with('_')) logical.pop_back();
  }
  if (own.starts_with('#') && logical.starts_with('_')) logical.erase(0, 1);
  return logical.empty() ? stored : logical;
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
