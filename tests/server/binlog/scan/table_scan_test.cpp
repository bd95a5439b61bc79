#include <fmt/format.h>

#include "tests/server/binlog/scan/scan_fixture.h"

namespace support {
namespace {

using binlog::ColumnType;
using testing::IsEmpty;

TEST_F(ScanTest, ReadsTheTableAboutOnceWhateverItsKey) {
  struct Case {
    std::string definitions;
    std::string values;
    std::string order;
    int reads = 1;  // of each row; fetching a row by its key also reads a list of keys twice
    std::string options;
  };
  constexpr int kRows = 3000;
  const std::string partitions = "PARTITION BY KEY (a) PARTITIONS 4";
  const std::vector<Case> cases{
      {"a INT, b INT, PRIMARY KEY (a, b DESC)", "n % 2, n", "a, b DESC"},
      {"a INT, b INT, PRIMARY KEY (a DESC, b)", "1, n", "b"},
      {"a VARCHAR(99), PRIMARY KEY (a(40))", "LEFT(SHA2(n, 256), 32)", "a"},
      {"a TEXT, b INT, PRIMARY KEY (a(10), b)", "CONCAT('https://x/', LEFT(SHA2(n, 256), 32)), n", "b"},
      {"a TEXT, b INT, c FLOAT, PRIMARY KEY (a(10), b DESC)", "CONCAT('https://x/', LEFT(SHA2(n, 256), 32)), n, n",
       "b DESC", 4},
      {"a TEXT, PRIMARY KEY (a(700))", "CONCAT(REPEAT('x', 600), LPAD(n, 9, 0))", "n"},
      {"a ENUM('z', 'a'), b INT, PRIMARY KEY (a, b)", "1 + n % 2, n", "a, b"},
      {"a ENUM('z', 'a'), b INT, c TIMESTAMP, PRIMARY KEY (a, b)", "1 + n % 2, n, NOW()", "a, b", 4},
      {"a SET('z', 'a'), b INT, PRIMARY KEY (a, b)", "n % 4, n", "a, b"},
      {"a BIT(20), PRIMARY KEY (a)", "n", "n"},
      {"a TIMESTAMP(3), PRIMARY KEY (a)", "FROM_UNIXTIME(1700000000 + n / 8)", "n"},
      {"a TIME(3), PRIMARY KEY (a)", "SEC_TO_TIME(n - 999.5)", "n"},
      {"a FLOAT, PRIMARY KEY (a)", "n / 7", "n"},
      {"a DECIMAL(20, 4), PRIMARY KEY (a)", "n / 7", "n"},
      {"a CHAR(32) CHARSET latin1 NOT NULL, UNIQUE KEY `odd``name` (a DESC)", "LEFT(SHA2(n, 256), 32)", "a DESC"},
      {"a INT, my_row_id BIGINT UNSIGNED AUTO_INCREMENT INVISIBLE PRIMARY KEY", "n", "n"},
      {"a INT PRIMARY KEY", "n", "n", 1, partitions},
      {"a INT, b ENUM('z', 'a'), PRIMARY KEY (b, a DESC)", "n, 1 + n % 2", "b, a DESC", 1, partitions}};
  for (const Case& each : cases) {
    SCOPED_TRACE(each.definitions + each.options);
    create(each.definitions, each.values, kRows, each.options);
    const binlog::TablePtr definition = table();
    Numbers all = step(definition);
    const uint64_t before = rows_read();
    while (more_) {
      const Numbers some = step(definition);
      all.insert(all.end(), some.begin(), some.end());
      ASSERT_LE(all.size(), kRows);
    }
    EXPECT_LT(rows_read() - before, (each.reads * kRows) + 200);
    EXPECT_EQ(all.size(), kRows);
    EXPECT_EQ(all, selected("ORDER BY " + each.order));
  }
}

TEST_F(ScanTest, SortsWhereNoIndexCanBeWalked) {
  const std::string long_text = "CONCAT(REPEAT('x', 600), LPAD(n, 9, 0))";
  create("a TEXT, b FLOAT, PRIMARY KEY (b, a(700))", long_text + ", 0.1", 700);
  EXPECT_EQ(rest(), selected());
  create("a INT PRIMARY KEY", "n", 700, "ENGINE = MEMORY");
  EXPECT_EQ(rest("n % 2"), selected("WHERE n % 2 ORDER BY n"));
}

TEST_F(ScanTest, GoesByEveryBitOfASet) {
  Strings labels;
  for (int i = 0; i < 64; ++i) labels.push_back(fmt::format("'m{}'", i));
  create(fmt::format("a SET({}) PRIMARY KEY", fmt::join(labels, ",")), "n % 4 << 62 | n", 300);
  for (const std::string condition : {"", "n >= 0"}) {
    cursor_ = {};
    const Numbers first = step(table(), condition);
    const Numbers waiting = awaited();
    EXPECT_EQ(first.size() + waiting.size(), 300);
    EXPECT_EQ(sorted(rest(condition)), waiting);
  }
}

TEST_F(ScanTest, AHandlerGivesTheCellsThatASelectDoes) {
  create(
      "a TIMESTAMP(2), b ENUM('é', '1') CHARSET latin1, c SET('x', 'y'), d BIT(9), e JSON, f BINARY(3), g POINT, "
      " i TEXT CHARSET utf16, PRIMARY KEY (b, a)",
      "IF(n, FROM_UNIXTIME(1e9 + n / 4), 0), n % 3, NULLIF(n % 4, 1), n * 9, JSON_ARRAY(n, 'é'), 'a', POINT(n, 1), "
      "'é'",
      20);
  shop_.sql("ALTER TABLE t ADD h INT AS (n + 1) VIRTUAL");
  const binlog::TablePtr definition = table();
  const binlog::RowSet walked = reader_.read_chunk(definition, "", {}).rows;
  const binlog::RowSet fetched = reader_.read_chunk(definition, "TRUE", {}).rows;
  ASSERT_EQ(walked.size(), 20);
  ASSERT_EQ(fetched.size(), 20);
  for (size_t row = 0; row < 20; ++row) {
    EXPECT_THAT(walked[row].cells(), testing::ElementsAreArray(fetched[row].cells()));
    EXPECT_EQ(walked[row].is_null(3), fetched[row].is_null(3));
  }
}

TEST_F(ScanTest, EachChunkSeesWhatIsCommittedAndLeavesNoLock) {
  for (const std::string condition : {"", "n > -9"}) {
    create("a VARCHAR(20), PRIMARY KEY (a(9))", "LPAD(n, 9, 0)", 100);
    const binlog::TablePtr definition = table();
    ASSERT_EQ(step(definition, condition).size(), 64);
    shop_.sql({"SET lock_wait_timeout = 1", "LOCK TABLES t WRITE", "UNLOCK TABLES", "DELETE FROM t WHERE n > 66"});
    shop_.sql({"BEGIN", "UPDATE t SET n = -1 WHERE n = 65", "DELETE FROM t WHERE n = 66"});
    EXPECT_EQ(step(definition, condition), (Numbers{64, 65, 66}));
    shop_.sql("ROLLBACK");
  }
}

TEST_F(ScanTest, ALockedTableIsContendedAndIsReadLater) {
  for (const std::string key : {"a", "a(9)"}) {
    create("a VARCHAR(20), PRIMARY KEY (" + key + ")", "LPAD(n, 9, 0)", 100);
    const binlog::TablePtr definition = table();
    step(definition, "TRUE");
    shop_.sql("LOCK TABLES t WRITE");
    EXPECT_THAT([&] { step(definition, "TRUE"); },
                testing::Throws<binlog::SqlError>(testing::Property(&binlog::SqlError::contended, true)));
    shop_.sql("UNLOCK TABLES");
    EXPECT_EQ(rest("TRUE"), selected("WHERE n >= 64 ORDER BY n"));
  }
}

TEST_F(ScanTest, EndsThoughTheTableGrows) {
  for (const std::string key : {"a", "a(9)"}) {
    create("a VARCHAR(20), PRIMARY KEY (" + key + ")", "LPAD(n, 9, 0)", 100);
    step(table());
    shop_.sql("INSERT INTO t SELECT n + 100, LPAD(n + 100, 9, 0) FROM t");
    EXPECT_GE(step(table()).size(), 36);
    EXPECT_FALSE(more_);
  }
}

TEST_F(ScanTest, ASmallTableTakesTwoStatements) {
  create("a INT PRIMARY KEY", "n", 10);
  const binlog::TablePtr definition = table();
  step(definition);
  cursor_ = {};
  const uint64_t before = work("Questions");
  EXPECT_EQ(step(std::make_shared<const binlog::TableDef>(*definition)), selected());
  EXPECT_FALSE(more_);
  EXPECT_EQ(work("Questions") - before, 2);
}

TEST_F(ScanTest, ASlowConditionIsCutOffAndTriedOnFewerRows) {
  for (const std::string key : {"a", "a(9)"}) {
    create("a VARCHAR(20), PRIMARY KEY (" + key + ")", "LPAD(n, 9, 0)", 100);
    const binlog::TablePtr definition = table();
    const std::string condition = "SLEEP(IF(n = 50, 30, 0)) = 0";
    EXPECT_THAT(step(definition, condition), IsEmpty());
    EXPECT_TRUE(more_);
    EXPECT_THAT(cursor_.scanned.after, IsEmpty());
    EXPECT_EQ(step(definition, condition), selected("WHERE n < 8 ORDER BY n"));
  }
}

TEST_F(ScanTest, AConditionThatMatchesNothingStillMovesTheCursor) {
  create("a INT PRIMARY KEY", "n", 1000);
  EXPECT_THAT(step(table(), "n < 0 -- never"), IsEmpty());
  EXPECT_TRUE(more_);
  EXPECT_EQ(cursor_.scanned.after, Strings{"63"});
  EXPECT_THAT(rest("n < 0 -- never"), IsEmpty());
}

TEST_F(ScanTest, LargeRowsComeAFewAtATime) {
  for (const std::string rest : {"PRIMARY KEY (a)", "PRIMARY KEY (a(9))", "c INT INVISIBLE, PRIMARY KEY (a(9))"}) {
    create("a VARCHAR(20), b LONGBLOB, " + rest, "LPAD(n, 9, 0), REPEAT('x', 1000000)", 12);
    const binlog::TablePtr definition = table();
    EXPECT_EQ(step(definition), (Numbers{0, 1, 2, 3, 4, 5, 6}));
    EXPECT_EQ(step(definition), (Numbers{7, 8}));
  }
}

TEST_F(ScanTest, ASelectiveScanUsesTheIndexOfItsCondition) {
  create("a VARCHAR(20), b INT, PRIMARY KEY (a(9)), KEY (b)", "LPAD(n, 9, 0), n % 50", 5000);
  shop_.sql("ANALYZE TABLE t");
  binlog::Session session = source_.connect({}, binlog::Session::kPatience);
  prepare_for_selection(session);
  binlog::TableScan scan(session, table(), read_indexes(session, table()->name),
                         {.condition = "b = 7", .selective = true});
  const uint64_t before = rows_read();
  const binlog::Chunk first = scan.read({});
  const binlog::Chunk second = scan.read(first.cursor);
  EXPECT_LT(rows_read() - before, 1000);
  EXPECT_EQ(numbers(first.rows), selected("WHERE b = 7 ORDER BY n LIMIT 64"));
  EXPECT_EQ(numbers(second.rows), selected("WHERE b = 7 ORDER BY n LIMIT 64, 99"));
  EXPECT_FALSE(second.more);
}

TEST_F(ScanTest, AWideningOrAnAddedLabelKeepsTheOrder) {
  create("a INT, b VARCHAR(9), c ENUM('x'), PRIMARY KEY (a, b, c)", "n, 'b', 'x'", 100);
  step(table());
  shop_.sql("ALTER TABLE t CHANGE a A BIGINT, MODIFY b VARCHAR(99), MODIFY c ENUM('x', 'a')");
  EXPECT_EQ(rest(), selected("WHERE n >= 64 ORDER BY n"));
  EXPECT_THAT(cursor_.earlier, IsEmpty());
}

TEST_F(ScanTest, GoesOnFromACursorOfFormat1) {
  const binlog::ScanCursor old{{{{"a"}, {"b"}}, {"0", "40"}}, {"1", "99"}};
  create("a INT, b INT, PRIMARY KEY (a, b)", "n % 2, n", 100);
  cursor_ = old;
  EXPECT_EQ(awaited(), selected("WHERE a = 1 OR b > 40 ORDER BY n"));
  EXPECT_EQ(rest(), selected("WHERE a = 1 OR b > 40 ORDER BY a, b"));
  EXPECT_THAT(cursor_.earlier, IsEmpty());

  shop_.sql("ALTER TABLE t DROP PRIMARY KEY, ADD PRIMARY KEY (a, b DESC)");
  cursor_ = old;
  EXPECT_EQ(rest(), selected("WHERE a = 1 OR b > 40 ORDER BY a, b DESC"));
}

TEST_F(ScanTest, TheCursorIsLostWithTheValuesThatItWentBy) {
  for (const std::string change : {"DROP a", "MODIFY a DATETIME(2)", "MODIFY a TIMESTAMP(1)"}) {
    create("a TIMESTAMP(2), b INT, PRIMARY KEY (a, b)", "NOW(2), n", 100);
    step(table());
    shop_.sql("ALTER TABLE t " + change);
    EXPECT_THROW(rest(), binlog::CursorLost) << change;
    EXPECT_THROW(awaited(), binlog::CursorLost) << change;
    cursor_.scanned.after.clear();
    EXPECT_EQ(sorted(rest()), selected());
  }
}

TEST_F(ScanTest, ADefinitionThatDdlHasOvertakenIsContended) {
  create("a INT PRIMARY KEY, b INT NOT NULL", "n, n", 100);
  const binlog::TablePtr definition = table();
  step(definition);
  shop_.sql("ALTER TABLE t DROP PRIMARY KEY, ADD UNIQUE KEY (b)");
  EXPECT_THAT([&] { step(definition); },
              testing::Throws<binlog::SqlError>(testing::Property(&binlog::SqlError::contended, true)));
}

TEST_F(ScanTest, NothingInACursorIsTakenForSql) {
  create("a INT PRIMARY KEY, b VARCHAR(9)", "n, 'x'", 10);
  const auto damaged = testing::ThrowsMessage<base::Fault>(testing::HasSubstr("damaged"));
  for (const Strings& key : {Strings{"1 OR TRUE"}, Strings{"1--1"}, Strings{""}, Strings{"1", "2"}}) {
    cursor_ = {{{{"a", ColumnType::integer}}, key}};
    EXPECT_THAT([&] { rest(); }, damaged) << key[0];
  }
  cursor_ = {{{{"b", ColumnType::var_string, 99999}}, {"x"}}};
  EXPECT_THAT([&] { rest(); }, testing::ThrowsMessage<base::Fault>(testing::HasSubstr("collation 99999")));
  cursor_ = {{{{"b", ColumnType::enumeration, 0, {"') OR ('\\", "x"}}}, {"1"}}};
  EXPECT_EQ(rest(), selected());
}

}  // namespace
}  // namespace support
