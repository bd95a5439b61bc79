#include <fmt/format.h>

#include "tests/server/binlog/scan/scan_fixture.h"

namespace support {
namespace {

TEST_F(ScanTest, AConditionJudgesLoggedRowsAsItDoesStoredOnes) {
  create(
      "id INT PRIMARY KEY, ci VARCHAR(9) CHARSET latin1, cs CHAR(9) COLLATE utf8mb4_bin, e ENUM('z', 'a'), "
      "s SET('x', 'y'), j JSON, d DECIMAL(30, 2), f FLOAT, day DATE, at DATETIME(3), ts TIMESTAMP(3) NULL, tm TIME, "
      "y YEAR, bits BIT(9), raw BINARY(2), `odd``name` BIGINT UNSIGNED, g POINT, nothing INT",
      "n, ELT(n % 4, 'é', 'E ', 'x'), ELT(n % 3, 'a', 'A'), NULLIF(n % 3, 0), n % 4, "
      "ELT(n % 4, JSON_OBJECT('k', n), '\"text\"', 'null'), 100000000000000000000 + n, n / 10, IF(n, '2020-01-01' + "
      "INTERVAL n DAY, 0), "
      "'2020-01-01' + INTERVAL n HOUR, '2020-01-01' + INTERVAL n HOUR, SEC_TO_TIME(n * 9000 - 20000), 1995 + n, n * 9, "
      "CHAR(n), ~n, POINT(n, 1), NULL",
      40);
  const binlog::RowSet rows = logged_rows();
  for (const std::string condition : {"ci = 'e'",
                                      "ci IS NULL",
                                      "cs = 'a'",
                                      "cs = 'a' COLLATE utf8mb4_0900_ai_ci",
                                      "ci <> cs AND n > 9",
                                      "e = 'A'",
                                      "e = 1",
                                      "s & 2",
                                      "FIND_IN_SET('x', s)",
                                      "j->>'$.k' > 9",
                                      "JSON_TYPE(j) = 'NULL'",
                                      "d % 2 = 1",
                                      "f > 0.1 AND f <= 0.3",
                                      "day > '2020-1-9'",
                                      "day = 0",
                                      "at < 20200101090000",
                                      "HOUR(ts) = 7",
                                      "ts > '2020-01-01 09:00'",
                                      "tm > '9:00:00'",
                                      "y = 99",
                                      "bits & 1",
                                      "raw = X'0500'",
                                      "`odd``name` > 18446744073709551610",
                                      "ST_X(g) < 5",
                                      "nothing IS NULL AND t.N < 5 -- note",
                                      "DATABASE() IS NULL AND n = 1"}) {
    SCOPED_TRACE(condition);
    cursor_ = {};
    const Numbers expected = awaited(rows, condition);
    EXPECT_THAT(expected.size(), testing::AllOf(testing::Gt(0), testing::Lt(40)));
    EXPECT_EQ(rest(condition), expected);
  }
}

TEST_F(ScanTest, AwaitsScanGoesByTheKeyBeforeAndTheValuesAfter) {
  create("id INT PRIMARY KEY", "n", 100);
  const binlog::RowSet rows = logged_rows();
  binlog::RowSet before(rows.table(), binlog::Row::Origin::log);
  binlog::RowSet after(rows.table(), binlog::Row::Origin::log);
  for (const auto& [from, to] : {std::pair(63, 99), std::pair(64, 1), std::pair(99, 0)}) {
    before.add(rows[from]);
    after.add(rows[to]);
  }
  // The server ends the log's thread once it has more to send, and that thread's statements then leave the sum.
  eventually("the log's thread to end", [&] {
    shop_.sql("UPDATE t SET n = -1 - n");
    shop_.sql("UPDATE t SET n = -1 - n");
    return server_.value(fmt::format("SELECT COUNT(*) FROM performance_schema.threads WHERE PROCESSLIST_USER = '{}' "
                                     "AND PROCESSLIST_COMMAND <> 'Sleep'",
                                     shop_.database())) == "0";
  });
  const uint64_t statements = work("Questions");
  EXPECT_EQ(reader_.awaits_scan(before, after, "", cursor_), (std::vector{true, true, true}));
  EXPECT_EQ(work("Questions"), statements);
  step(table());
  shop_.sql("DROP TABLE t");
  EXPECT_EQ(reader_.awaits_scan(before, after, "n % 2", cursor_), (std::vector{false, true, false}));
  EXPECT_EQ(table(), nullptr);
}

TEST_F(ScanTest, FindsRowsByAnIndexInTheOrderOfTheKey) {
  create("id INT PRIMARY KEY, a VARCHAR(9) CHARSET latin1, b INT, KEY (a, b)", "-n, CONCAT('é', n % 500), n % 2", 5000);
  shop_.sql("ANALYZE TABLE t");
  const binlog::TablePtr definition = table();
  const uint64_t before = rows_read();
  const binlog::RowSet rows =
      reader_.find({definition, {2, 3}, {"'É7'", "'1'", "'😀'", "'1'", "'é12'", "'0'", "'é9'", "'0'"}, 1000, 100000});
  EXPECT_LT(rows_read() - before, 100);
  EXPECT_EQ(rows.size(), 20);
  EXPECT_EQ(numbers(rows), selected("WHERE n % 500 IN (7, 12) ORDER BY a, id"));
  EXPECT_TRUE(reader_.find({definition, {2}, {"'😀'"}, 1000, 100000}).empty());
}

TEST_F(ScanTest, FindStopsAtItsLimits) {
  create("id INT PRIMARY KEY, a INT, b TEXT, KEY (a)", "n, n % 4, REPEAT('x', 1000)", 4000);
  shop_.sql("ANALYZE TABLE t");
  const binlog::TablePtr definition = table();
  const uint64_t before = rows_read();
  EXPECT_EQ(numbers(reader_.find({definition, {2}, {"'1'", "'2'"}, 3, 100000})), (Numbers{1, 5, 9}));
  EXPECT_EQ(numbers(reader_.find({definition, {2}, {"'1'"}, 50, 1500})), (Numbers{1, 5}));
  EXPECT_LT(rows_read() - before, 200);
}

}  // namespace
}  // namespace support
