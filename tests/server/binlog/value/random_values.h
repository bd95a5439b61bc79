#pragma once

#include <functional>
#include <random>
#include <string>
#include <vector>

#include "binlog/client/session.h"

namespace support {

struct RandomColumn {
  std::string type;                    // as CREATE TABLE wants it
  std::function<std::string()> value;  // a new SQL expression, for a session with an empty sql_mode
  std::string oracle;                  // SQL that makes the server print column `@` as the json format should
};

// Seeded SQL for every column type and character set that a server has.
class RandomValues {
 public:
  RandomValues(binlog::Session& session, uint64_t seed);

  // One of each kind, shuffled, at a random width. They borrow this object.
  std::vector<RandomColumn> columns();

  // An expression for a JSON value of up to `depth` levels.
  std::string json(int depth);
  // An expression that changes the document in `column` by paths that often exist in what `json` makes.
  std::string json_change(const std::string& column);

  int between(int least, int most) { return std::uniform_int_distribution(least, most)(random_); }

 private:
  std::string pick(const std::vector<std::string>& choices) { return choices[random_() % choices.size()]; }

  std::string integer();
  std::string real();
  std::string decimal(int precision, int scale);
  std::string date();
  std::string time(int most_hours);
  std::string bytes(int most);
  std::string text(int most);
  std::string geometry(const std::string& type);
  std::string json_scalar();
  std::string json_path();

  void add_numbers(std::vector<RandomColumn>& columns);
  void add_times(std::vector<RandomColumn>& columns);
  void add_strings(std::vector<RandomColumn>& columns);
  void add_labels(std::vector<RandomColumn>& columns);
  void add_documents(std::vector<RandomColumn>& columns);

  std::mt19937_64 random_;
  std::vector<std::string> charsets_;
  bool has_vectors_;
};

inline const std::string kTextOracle = "JSON_QUOTE(CONVERT(@ USING utf8mb4))";

}  // namespace support
