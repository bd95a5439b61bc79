#pragma once

#include <random>
#include <string>
#include <vector>

#include "binlog/value/table.h"

namespace support {

// A table with a column of each type, and expressions over it. The seed picks collations, scales and values.
class RandomExpressions {
 public:
  explicit RandomExpressions(unsigned seed);

  // Its first column is the key, `id`.
  const binlog::TableDef& table() const { return table_; }
  std::string create_table(const std::string& name) const;
  // A list for VALUES. Some values need an empty sql_mode.
  std::string row(size_t id);
  // Mostly well typed.
  std::string expression();

 private:
  using Words = std::vector<std::string>;
  using Maker = std::string (RandomExpressions::*)(int depth);

  size_t below(size_t limit) { return random_() % limit; }
  std::string pick(const Words& words) { return words[below(words.size())]; }
  void add(Words& group, binlog::Column column, const std::string& declaration);
  void add_texts();

  std::string digits(size_t most);
  std::string word();
  std::string document(int depth);
  std::string cell(const binlog::Column& column);

  std::string any(int depth);
  std::string condition(int depth);
  std::string comparison(Maker left, Maker right, int depth);
  std::string choice(Maker result, int depth);
  std::string list(Maker item, int depth);
  std::string number(int depth);
  std::string number_literal(int depth);
  std::string count(int depth);
  std::string text(int depth);
  std::string printable(int depth);
  std::string day(int depth);
  std::string day_or_literal(int depth);
  std::string time(int depth);
  std::string time_or_literal(int depth);
  std::string json(int depth);
  std::string path();

  std::mt19937 random_;
  binlog::TableDef table_;
  Words declarations_;
  Words integers_, fractions_, rarities_, texts_, other_texts_, days_, times_, documents_;
};

}  // namespace support
