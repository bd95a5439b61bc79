#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tests/simulation/server.h"

namespace simulation {

// A rule as the user means it. Its messages carry its tag, which stays the same through every edit.
struct Rule {
  enum class Kind { event, outbox, changes };
  enum class Snapshot { none, all, low_v };
  enum class Mark { none, set, remove };
  enum class Include { none, from_transaction, from_query };
  enum class Encoding { json, connect_json, avro };

  int tag = 0;
  Kind kind = Kind::event;
  int type = 0;  // rules of one type share their topic too
  bool first_table_only = false;
  bool on_insert = true;
  bool on_update = false;
  bool on_delete = false;
  std::optional<int> when_a;
  Snapshot snapshot = Snapshot::none;
  Mark mark = Mark::none;
  bool resends = false;
  Include include = Include::none;
  Encoding encoding = Encoding::json;
  bool named = false;
  bool in_sql = false;     // it says the same with expressions; [[changes]] then replace the secret by kMask
  bool changed_a = false;  // it fires on each update of `a` that meets `when`

  bool matches(const binlog::TableName& name) const {
    return name.database == "shop" && (first_table_only ? name.table == "t_0" : name.table.starts_with("t_"));
  }
  bool when(const Row& row) const { return !when_a || row[a] == *when_a; }
  bool operator==(const Rule&) const = default;
};

inline constexpr int32_t kLowV = 6;  // Snapshot::low_v is for rows below this
inline constexpr int32_t kMask = 7;
inline constexpr int32_t kTries = 2;
inline constexpr int32_t kGivenUp = 9;

// A config.
struct Rules {
  std::vector<Rule> list;
  bool dead_letter = false;
  bool has_reader = false;
  int next_tag = 1;
  std::vector<int> spent_types;  // those that a removed rule had

  static Rules random(Dice& dice);
  // One change, as an operator would make it.
  void edit(Dice& dice);

  const Rule* find(int tag) const;
  // Every rule takes the same number of lines, so `at_line` can tell the rule from a line's number.
  std::string toml() const;
  const Rule& at_line(size_t line) const;

  bool operator==(const Rules&) const = default;
};

}  // namespace simulation
