// A mark yields: it passes over what the application has locked, at a small and fixed cost.

#include <atomic>
#include <future>

#include "connector/writeback/writer.h"
#include "tests/server/common.h"

namespace {

using namespace support;
using connector::Writer;

const Writer::Statement kSend{"status = 'SENT'", "status = 'NEW'", {"status"}};
const Writer::Statement kDelete{"", "TRUE"};

// A table `t`, a writer, and an application with a transaction open.
class Locking : public testing::Test {
 protected:
  Locking() {
    application.execute("USE " + shop.database());
    application.execute("BEGIN");
  }

  void create(std::string_view more, int rows) {
    shop.sql({"DROP TABLE IF EXISTS t",
              fmt::format("CREATE TABLE t (id INT, status VARCHAR(9) DEFAULT 'NEW', g INT, {})", more),
              fmt::format("INSERT INTO t (id, g) WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n "
                          "WHERE i < {}) SELECT i, i % 10 FROM n",
                          rows),
              "ANALYZE TABLE t"});
    writer.emplace(config, std::stop_token());
  }

  Strings change(const Strings& keys, const Writer::Statement& statement = kSend) {
    return writer->change({shop.database(), "t"}, Strings{"id"}, keys, statement);
  }
  std::string unsent() { return shop.value("SELECT GROUP_CONCAT(id ORDER BY id) FROM t WHERE status = 'NEW'"); }
  int64_t counted(std::string_view pattern) {
    int64_t sum = 0;
    for (const auto& row : writer->session().query(fmt::format("SHOW SESSION STATUS LIKE '{}'", pattern)).rows) {
      sum += std::stoll(row[1]);
    }
    return sum;
  }
  // As a scan does on its way to the row. Under READ COMMITTED, so that no gap is locked.
  void lock_entry_alone(std::string_view where, std::string_view index = "k") {
    application.execute("COMMIT");
    application.execute("SET TRANSACTION ISOLATION LEVEL READ COMMITTED");
    application.execute("BEGIN");
    application.query(fmt::format("SELECT id FROM t FORCE INDEX ({}) WHERE {} FOR SHARE", index, where));
    ASSERT_EQ(locks("GROUP_CONCAT(DISTINCT INDEX_NAME)"), index);
  }
  std::string locks(std::string_view what) {
    return shop.value(fmt::format(
        "SELECT {} FROM performance_schema.data_locks WHERE OBJECT_SCHEMA = DATABASE() AND LOCK_TYPE = 'RECORD'",
        what));
  }

  Shop shop{shared_mysql()};
  connector::Config config{.name = "locking",
                           .source = {.endpoint = {.host = "127.0.0.1", .port = shop.server().port(), .user = "root"}}};
  std::optional<Writer> writer;
  binlog::Session application = shop.server().session();
};

TEST_F(Locking, PassesOverARowWhoseEntryAloneIsLocked) {
  struct Case {
    const char* indexes;
    const char* entry;  // of row 7
    Writer::Statement statement = kSend;
  };
  for (const Case& each : std::initializer_list<Case>{
           {"KEY k (status, g)", "status = 'NEW' AND g = 7"},
           {"KEY k (g DESC, status DESC)", "g = 7"},
           {"UNIQUE k (g, status)", "g = 7"},
           {"n INT, KEY k (g, n, status)", "g = 7"},
           {"KEY k (g, status(2))", "g = 7"},
           {"at TIMESTAMP DEFAULT '2020-01-01' ON UPDATE CURRENT_TIMESTAMP, KEY k (g, at)", "g = 7"},
           {"v INT AS (LENGTH(status)), KEY k (g, v)", "g = 7"},
           {"KEY k (g, (CONCAT(status, 'it''s\\\\')))", "g = 7"},
           {"KEY k (g, (LENGTH(status) * -1.5), (UNHEX(MD5(status))))", "g = 7"},
           {"KEY k (g)", "g = 7", kDelete},
       }) {
    SCOPED_TRACE(each.indexes);
    create(fmt::format("PRIMARY KEY (id), {}", each.indexes), 9);
    lock_entry_alone(each.entry);
    EXPECT_THAT(change(numbers(1, 9), each.statement), ElementsAre("7"));
    EXPECT_EQ(unsent(), "7");
    application.execute("COMMIT");
    EXPECT_THAT(change({"7"}, each.statement), IsEmpty());
    EXPECT_EQ(unsent(), "");
  }
}

TEST_F(Locking, LocksOnlyTheEntriesThatItChanges) {
  create(
      "n TEXT, u INT, PRIMARY KEY (id DESC), KEY a (status, g DESC), KEY b (n(3), status(2)), KEY c (status) "
      "INVISIBLE, "
      "KEY d ((LOWER(status))), KEY untouched (g), UNIQUE with_null (u, status), "
      "wide VARCHAR(759) DEFAULT '', KEY too_wide (wide, status)",
      3000);
  shop.sql("UPDATE t SET n = '待付款已付款'");
  connector::RowLocks row_locks(writer->session(), {shop.database(), "t"});
  const Strings columns{"id"};
  const Strings keys = numbers(1001, 1100);
  const connector::KeyList list(columns, keys);
  writer->session().execute("BEGIN");
  EXPECT_EQ(row_locks.take(writer->session(), list, list.distinct(), kSend.assigned), list.distinct());
  EXPECT_EQ(locks("GROUP_CONCAT(DISTINCT INDEX_NAME, ' ', LOCK_MODE ORDER BY INDEX_NAME SEPARATOR '; ')"),
            "a X,REC_NOT_GAP; b X,REC_NOT_GAP; c X,REC_NOT_GAP; d X,REC_NOT_GAP; PRIMARY X,REC_NOT_GAP");
  EXPECT_EQ(locks("COUNT(*)"), "500");
  const int64_t before = counted("Handler_read%");
  row_locks.take(writer->session(), list, list.distinct(), kSend.assigned);
  EXPECT_LE(counted("Handler_read%") - before, 15 * 100);
  writer->session().execute("ROLLBACK");
}

TEST_F(Locking, FindsTheEntriesOfAwkwardValues) {
  create(
      "at DATETIME DEFAULT NOW(), "
      "PRIMARY KEY (id), e ENUM('a'), f FLOAT, d DATE, ts TIMESTAMP(3) NULL, b BIT(9), l CHAR(5) CHARSET latin1, x "
      "BLOB, "
      "j JSON, s SET('a', 'b'), KEY (e), KEY (f), KEY (d), KEY (ts), KEY (b), KEY (l(2)), KEY (x(2)), KEY (s), "
      "UNIQUE (e, f, d, ts, b, l, x(2)), KEY ((f / 3)), KEY ((DATE(at))), KEY ((CAST(j AS UNSIGNED ARRAY))), "
      "KEY ((CAST(j->>'$[0]' AS CHAR(9)))), FULLTEXT (status)",
      3);
  shop.sql({"SET sql_mode = 'ALLOW_INVALID_DATES'",
            "UPDATE t SET e = 'none', f = 0.1, d = '0000-00-00', ts = 0, b = 257, l = 'é é', x = X'FF0000', s = '', "
            "j = '[1, 2]' WHERE id = 1",
            "UPDATE t SET e = 'a', f = -0e0, d = '2020-02-30', ts = NOW(3), b = 0, l = '', x = '' WHERE id = 2"});
  EXPECT_THAT(change(numbers(1, 3), kDelete), IsEmpty());
  EXPECT_EQ(unsent(), "");
}

TEST_F(Locking, TakesAFewStatementsHoweverManyRowsAreLocked) {
  create("PRIMARY KEY (id), KEY k (status, g)", 3000);
  EXPECT_THAT(change({"3000"}), IsEmpty());  // which reads the indexes
  Strings odd;
  for (int id = 1; id < 3000; id += 2) odd.push_back(std::to_string(id));
  application.execute("COMMIT");
  application.execute("SET TRANSACTION ISOLATION LEVEL READ COMMITTED");
  application.execute("BEGIN");
  application.execute("UPDATE t SET g = -1 WHERE id % 2 = 1");
  const int64_t statements = counted("Questions");
  const int64_t reads = counted("Handler_read%");
  EXPECT_EQ(change(numbers(1, 3000)), odd);
  EXPECT_LE(counted("Questions") - statements, 3 * 8);
  EXPECT_LE(counted("Handler_read%") - reads, 3000 * 8);
  EXPECT_EQ(shop.value("SELECT CONCAT(SUM(status = 'SENT'), ' ', SUM(status = 'SENT' AND id % 2 = 0)) FROM t"),
            "1500 1500");
  EXPECT_EQ(change(numbers(1, 3000), kDelete), odd);
  EXPECT_EQ(shop.value("SELECT CONCAT(COUNT(*), ' ', SUM(id % 2)) FROM t"), "1500 1500");
}

TEST_F(Locking, ARowThatIsGoneIsDoneAndOneThatIsUndecidedIsNot) {
  create("PRIMARY KEY (id), KEY k (status, g)", 3);
  shop.sql("DELETE FROM t WHERE id = 1");
  application.execute("DELETE FROM t WHERE id = 2");
  application.execute("INSERT INTO t (id) VALUES (4)");
  EXPECT_THAT(change(numbers(1, 5)), ElementsAre("2", "4"));
  EXPECT_EQ(writer->session().value("SELECT GROUP_CONCAT(id ORDER BY id) FROM " + shop.database() + ".t"), "2,3");
  application.execute("COMMIT");
  EXPECT_THAT(change({"2", "4"}), IsEmpty());
  EXPECT_EQ(shop.value("SELECT GROUP_CONCAT(id, status ORDER BY id) FROM t"), "3SENT,4SENT");
}

TEST_F(Locking, GivesKeysBackAsTheyWereGiven) {
  create("name VARCHAR(9) CHARSET latin1 DEFAULT 'É', PRIMARY KEY (name, id), KEY k (status)", 3);
  application.query("SELECT 1 FROM t WHERE name = 'É' AND id = 2 FOR UPDATE");
  EXPECT_THAT(writer->change({shop.database(), "t"}, Strings{"name", "id"},
                             Strings{"'é'", "1", "'é'", "2", "'é'", "1", "'x'", "3"}, kSend),
              ElementsAre("'é'", "2"));
  EXPECT_EQ(unsent(), "2,3");
}

TEST_F(Locking, FollowsIndexesThatGo) {
  create("PRIMARY KEY (id), KEY k (status, g)", 3);
  EXPECT_THAT(change({"1"}), IsEmpty());
  shop.sql("ALTER TABLE t RENAME COLUMN g TO h");
  EXPECT_THAT(change({"2"}), IsEmpty());
  shop.sql("ALTER TABLE t RENAME INDEX k TO other");
  lock_entry_alone("status = 'NEW'", "other");
  EXPECT_THAT(change({"3"}), ElementsAre("3"));
  application.execute("COMMIT");
  shop.sql("ALTER TABLE t DROP INDEX other");
  EXPECT_THAT(change({"3"}), IsEmpty());
  EXPECT_EQ(unsent(), "");
}

TEST_F(Locking, ALockedGapHoldsOnlyItsOwnRow) {
  create("PRIMARY KEY (id), KEY k (status, g)", 2);
  shop.sql({"INSERT INTO t VALUES (10, 'SENT', 4), (11, 'SENT', 5)", "UPDATE t SET g = 9 WHERE id = 1"});
  application.query("SELECT 1 FROM t FORCE INDEX (k) WHERE status = 'SENT' AND g = 9 FOR UPDATE");
  Strings pending = change(numbers(1, 2));
  ASSERT_EQ(pending, numbers(1, 2));
  for (int call = 0; call < 2; ++call) pending = change(pending);
  EXPECT_THAT(pending, ElementsAre("1"));
  EXPECT_EQ(unsent(), "1");
}

// Says how many of a service's updates fail while orders are placed and marked.
int failures_under_load(Shop& shop, std::string_view from) {
  shop.sql({"ALTER TABLE orders ADD g INT AS (id % 8) STORED, ADD KEY (status, g)", "GRANT UPDATE ON orders TO cdc"});
  Config config = orders_to_file(shop);
  config.rules += kMarkSent;
  Connector connector(config);
  connector.start();
  std::atomic<bool> placing = true;
  auto service = std::async(std::launch::async, [&] {
    binlog::Session session = shop.server().session();
    int failures = 0;
    for (int turn = 0; placing; ++turn) {
      try {
        session.execute(
            fmt::format("UPDATE {} SET status = 'done' WHERE status = '{}' AND g = {}", shop.orders(), from, turn % 8));
      } catch (const binlog::SqlError&) {
        ++failures;
      }
    }
    return failures;
  });
  EXPECT_NO_THROW(shop.place_each(1, 1500));
  placing = false;
  const int failures = service.get();
  eventually("the marks", [&] { return shop.value("SELECT COUNT(*) FROM orders WHERE status = 'new'") == "0"; });
  return failures;
}

TEST(LockingUnderLoad, NoUpdateOfTheApplicationFails) {
  Shop shop(shared_mysql());
  EXPECT_EQ(failures_under_load(shop, "new"), 0);
}

TEST(LockingUnderLoad, NorDoesOneThatScansTheMarkedRows) {
  Shop shop(shared_mysql());
  EXPECT_EQ(failures_under_load(shop, "sent"), 0);
}

}  // namespace
