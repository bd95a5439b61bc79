// Transactions that are more than BEGIN, rows and COMMIT.

#include <filesystem>
#include <iostream>
#include <set>

#include "tests/server/common.h"

namespace {

using namespace support;

FOR_EACH_KIND_OF_LOG(Transactions);

void prepare(Shop& shop, const std::string& branch, int64_t order) {
  const std::string xid = fmt::format("'{}-{}'", shop.database(), branch);
  shop.sql("XA START " + xid);
  shop.place(order);
  shop.sql({"XA END " + xid, "XA PREPARE " + xid});
}

void decide(Shop& shop, const std::string& verb, const std::string& branch) {
  shop.sql(fmt::format("XA {} '{}-{}'", verb, shop.database(), branch));
}

TEST_P(Transactions, XaRowsWaitForTheirCommitAcrossRestarts) {
  MySql server(flags());
  Shop shop(server);
  Connector connector(orders_to_file(shop));
  connector.start();
  prepare(shop, "a", 1);
  prepare(shop, "b", 2);
  shop.place(3);
  server.sql("FLUSH BINARY LOGS");
  connector.wait_for(1);
  connector.kill();
  server.kill();
  server.start();
  shop.reconnect();

  connector.start();
  decide(shop, "ROLLBACK", "a");
  decide(shop, "COMMIT", "b");
  prepare(shop, "a", 4);  // an id may be used again
  connector.wait_for(2);
  connector.kill();
  connector.catch_up();
  decide(shop, "COMMIT", "a");
  shop.sql({"XA START 'c'", "INSERT INTO orders (id) VALUES (5)", "XA END 'c'", "XA COMMIT 'c' ONE PHASE"});
  connector.catch_up();
  EXPECT_THAT(keys(connector.messages()), ElementsAre("3", "2", "4", "5"));

  // With no branch open, nothing holds the old logs.
  server.sql("FLUSH BINARY LOGS");
  connector.catch_up();
  server.sql("PURGE BINARY LOGS TO '" + server.file_position().substr(0, 13) + "'");
  connector.catch_up();
}

TEST_P(Transactions, APrepareFromBeforeTheStartIsSearchedForOrMissed) {
  MySql server(flags());
  Shop shop(server);
  prepare(shop, "gone", 1);
  server.purge_logs();
  prepare(shop, "old", 2);
  server.sql("FLUSH BINARY LOGS");
  prepare(shop, "new", 3);
  Connector connector(orders_to_file(shop));
  connector.start();
  decide(shop, "COMMIT", "new");
  decide(shop, "COMMIT", "old");
  decide(shop, "COMMIT", "gone");
  expect_fault(connector.process().wait(), {"XA PREPARE", "purged"});
  EXPECT_THAT(keys(connector.messages()), ElementsAre("3", "2"));
}

TEST_P(Transactions, AFaultInABranchCountsOnlyIfItCommits) {
  MySql server(flags());
  Shop shop(server);
  shop.place(1);
  Connector connector(orders_to_file(shop));
  connector.start();
  shop.sql({"SET binlog_row_image = MINIMAL", "XA START 'a'", "UPDATE orders SET total = 1 WHERE id = 1", "XA END 'a'",
            "XA PREPARE 'a'", "XA ROLLBACK 'a'", "XA START 'b'", "UPDATE orders SET total = 2 WHERE id = 1",
            "XA END 'b'", "XA PREPARE 'b'", "SET binlog_row_image = FULL"});
  shop.place(2);
  shop.sql("XA COMMIT 'b'");
  expect_fault(connector.process().wait(), {"binlog_row_image"});
  EXPECT_THAT(keys(connector.messages()), ElementsAre("2"));
}

TEST(Transaction, OfAMixedSessionWithATemporaryTableKeepsOnlyWhatItCommits) {
  MySql server;
  Shop shop(server);
  Connector connector(orders_to_file(shop));
  connector.catch_up();
  // UUID() makes such a session log rows.
  const auto order = [](int id) {
    return fmt::format("INSERT INTO orders (id, status) VALUES ({}, LEFT(UUID(), 5))", id);
  };
  shop.sql({"SET binlog_format = MIXED", "BEGIN", order(1), "SAVEPOINT a", order(2), "CREATE TEMPORARY TABLE t (i INT)",
            "ROLLBACK TO a", order(3), "COMMIT", "BEGIN", order(4), "DROP TEMPORARY TABLE t", "ROLLBACK", order(5)});
  connector.catch_up();
  EXPECT_THAT(keys(connector.messages()), ElementsAre("1", "3", "5"));
}

TEST(Transaction, RowsOfATableThatCannotRollBackStayCommitted) {
  Shop shop(shared_mysql());
  shop.sql("CREATE TABLE notes (id INT PRIMARY KEY) ENGINE = MyISAM");
  Connector connector({.source = shop.server().url(), .rules = shop.changes()});
  connector.catch_up();
  shop.sql({"BEGIN", "INSERT INTO orders (id) VALUES (1)", "INSERT INTO notes VALUES (2)", "ROLLBACK"});
  connector.catch_up();
  EXPECT_THAT(values_at(connector.messages(), "/after"), ElementsAre(R"({"id":2})"));
}

TEST_P(Transactions, ATableAndItsRowsCanComeInOneGroup) {
  Shop shop(shared());
  Connector connector({.source = shop.server().url(), .rules = shop.changes()});
  connector.catch_up();
  shop.sql({"CREATE TABLE copy (PRIMARY KEY (id)) SELECT 1 AS id, 'x' AS note", "DROP TABLE copy"});
  connector.catch_up();
  EXPECT_THAT(values_at(connector.messages(), "/after"), ElementsAre(R"({"id":1,"note":"x"})", "null"));
  EXPECT_THAT(values_at(connector.messages(), "/op"), ElementsAre(R"("c")", R"("t")"));
}

// Sends one transaction of `megabytes` while the program is killed again and again. Returns its highest memory use.
size_t send_despite_kills(MySql& server, int64_t megabytes, bool compressed) {
  const int64_t orders = megabytes * 1000;
  Shop shop(server);
  shop.sql({"ALTER TABLE orders ADD note TEXT", "SET cte_max_recursion_depth = 10000000",
            fmt::format("SET binlog_transaction_compression = {}", compressed)});
  Connector connector(orders_to_file(shop));
  connector.catch_up();
  shop.sql({"BEGIN",
            fmt::format("INSERT INTO orders (id, note) WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n "
                        "WHERE i < {}) SELECT i, REPEAT(MD5(i), 32) FROM n",
                        orders),
            "UPDATE orders SET status = 'paid' WHERE id % 100 = 0", "COMMIT"});
  size_t peak = 0;
  for (int part = 1; part <= 4; ++part) {
    connector.launch().wait_until(
        "part of the transaction",
        [&] { return std::cmp_greater(std::filesystem::file_size(connector.file()), part * orders * 50); }, 5min);
    peak = std::max(peak, connector.process().peak_rss_bytes());
    connector.kill();
  }
  connector.catch_up();
  const Messages messages = connector.messages();
  EXPECT_TRUE(keys(messages) == numbers(1, orders));
  const Strings ids = headers(messages, "id");
  EXPECT_EQ(std::set(ids.begin(), ids.end()).size(), orders);
  std::cout << megabytes << " MB passed in " << (peak >> 20) << " MiB\n";
  return peak;
}

TEST(Transaction, ALargeCompressedOnePassesInBoundedMemory) {
  MySql server;
  EXPECT_LT(send_despite_kills(server, 100, true), 70 << 20);
}

TEST(SlowTransaction, AGigabytePassesInBoundedMemory) {
  for (const bool compressed : {false, true}) {
    MySql server;
    EXPECT_LT(send_despite_kills(server, 1000, compressed), 200 << 20);
  }
}

}  // namespace
