#include "connector/tables/turnover.h"

#include <gmock/gmock.h>

#include <map>
#include <random>

#include "binlog/schema/catalog.h"

namespace connector {
namespace {

using binlog::TableName;
using testing::ElementsAre;

std::vector<std::string> turnovers(std::string_view sql) {
  std::vector<std::string> lines;
  for (const Turnover& turnover : turnovers_of(binlog::Catalog(false).apply({.sql = sql, .database = "d"}))) {
    std::string& line = lines.emplace_back(turnover.name.table);
    if (turnover.is_left) line += " to " + turnover.went_to.value_or(TableName{"", "none"}).table;
    if (turnover.is_taken) line += " from " + turnover.came_from.value_or(TableName{"", "none"}).table;
  }
  return lines;
}

TEST(Turnover, LeavesOutTheNamesOnTheWay) {
  EXPECT_THAT(turnovers("RENAME TABLE a TO x, b TO a, x TO b"), ElementsAre("a to b from b", "b to a from a"));
  EXPECT_THAT(turnovers("RENAME TABLE a TO x, x TO a"), ElementsAre());
  EXPECT_THAT(turnovers("CREATE TABLE a (id INT)"), ElementsAre("a from none"));
  EXPECT_THAT(turnovers("DROP TABLE a"), ElementsAre("a to none"));
}

TEST(Turnover, KnowsOnlineSchemaChangesByTheirNames) {
  EXPECT_THAT(turnovers("RENAME TABLE a TO _a_20250304050607_del, _a_gho TO a"), ElementsAre("_a_gho to none"));
  EXPECT_THAT(turnovers("RENAME TABLE a TO _a_old, __a_new TO a"), ElementsAre("__a_new to none"));
  const std::string name(64, 'n');
  const std::string stem = '_' + name.substr(5);
  EXPECT_THAT(turnovers("RENAME TABLE " + name + " TO " + stem + "_del, " + stem + "_gho TO " + name),
              ElementsAre(stem + "_gho to none"));

  EXPECT_THAT(turnovers("RENAME TABLE a TO a_old, a_new TO a"), testing::Contains("a to a_old from a_new"));
  EXPECT_THAT(turnovers("RENAME TABLE a TO _a_del, _b_gho TO a"), testing::Contains("a to _a_del from _b_gho"));
  EXPECT_THAT(turnovers("RENAME TABLE a TO _a_del, other._a_gho TO a"), testing::Contains("a to _a_del from _a_gho"));
}

TEST(Turnover, AppliedAtOnceGivesWhatTheRenamesGiveInTurn) {
  std::mt19937 random(1);
  const auto any_name = [&] { return TableName{"d", std::to_string(random() % 6)}; };
  for (int round = 0; round < 2000; ++round) {
    std::map<TableName, int> before;
    for (int table = 0; table < 4; ++table) before[any_name()] = table;
    std::map<TableName, int> in_turn = before;
    binlog::Effect effect;
    for (int step = 0; step < 20; ++step) {
      const TableName from = any_name();
      const TableName to = any_name();
      if (!in_turn.contains(from) || in_turn.contains(to)) continue;
      in_turn[to] = in_turn.extract(from).mapped();
      effect.successions.push_back({from, to});
    }

    std::map<TableName, int> at_once = before;
    for (const Turnover& turnover : turnovers_of(effect)) {
      ASSERT_EQ(turnover.is_left, before.contains(turnover.name));
      if (turnover.is_left) {
        ASSERT_EQ(in_turn.at(turnover.went_to.value()), before.at(turnover.name));
      }
      at_once.erase(turnover.name);
      if (turnover.is_taken) at_once[turnover.name] = before.at(turnover.came_from.value());
    }
    ASSERT_EQ(at_once, in_turn);
  }
}

}  // namespace
}  // namespace connector
