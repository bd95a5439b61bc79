// What MySQL 5.7 and MariaDB both lack. ctest runs these with AFTERCOMMIT_MYSQL set to each.

#include <array>
#include <future>

#include "tests/server/common.h"

namespace {

using namespace support;

FOR_EACH_KIND_OF_LOG(OlderServers);

Config all_columns_of(const Shop& shop, const std::string& table, const std::string& more = "") {
  return {.source = shop.server().url(),
          .rules = fmt::format("[[event]]\ntype = 'T'\ntable = '{}.{}'\ntopic = 't'\nfields = '*'\n{}", shop.database(),
                               table, more)};
}

TEST_P(OlderServers, TakeSignsAndCharacterSetsFromTheDdlOfTheRowsOwnTime) {
  Shop shop(shared());
  shop.sql("CREATE TABLE t (id INT PRIMARY KEY, n TINYINT UNSIGNED, s VARCHAR(9) CHARSET latin1)");
  Connector connector(all_columns_of(shop, "t"));
  connector.catch_up();
  shop.sql({"INSERT INTO t VALUES (1, 200, 'é')", "DELETE FROM t", "ALTER TABLE t MODIFY n TINYINT",
            "ALTER TABLE t CONVERT TO CHARACTER SET gbk", "INSERT INTO t VALUES (2, -56, '订')", "DROP TABLE t",
            "CREATE TABLE t (id INT PRIMARY KEY, s BLOB, n BIGINT UNSIGNED)", "INSERT INTO t VALUES (3, 'a', ~0)"});
  connector.catch_up();
  EXPECT_THAT(values(connector.messages()), ElementsAre(R"({"id":1,"n":200,"s":"é"})", R"({"id":2,"n":-56,"s":"订"})",
                                                        R"({"id":3,"s":"YQ==","n":18446744073709551615})"));
}

TEST_P(OlderServers, ScanByAnyKeyAndReplayFromAMessage) {
  Shop shop(shared());
  shop.sql({"CREATE TABLE t (kind ENUM('b', 'a'), id INT, f FLOAT, PRIMARY KEY (kind, id))",
            fmt::format("INSERT INTO t SELECT 1 + i % 2, i, 0.5 FROM {} n", counter(3000))});
  Connector scanning(all_columns_of(shop, "t", "snapshot = 'id >= 10'\nkey = '{id}'\n"));
  scanning.catch_up();
  EXPECT_THAT(keys(scanning.messages()), testing::UnorderedElementsAreArray(numbers(10, 2999)));

  Connector connector(orders_to_file(shop));
  connector.catch_up();
  shop.place_each(1, 3);
  connector.catch_up();
  const Messages sent = connector.messages();
  ASSERT_EQ(keys(sent), numbers(1, 3));
  const std::string printed = run_tool(aftercommit(
      {"tail", shared().url(), "--table", shop.orders(), "--from", sent[1].headers.at("position"), "--to", "now"}));
  EXPECT_EQ(values_at(parse_lines(printed), "/after/id"), numbers(2, 3));
}

TEST_P(OlderServers, BackfillOnlyByConditionsThatTheyComputeAsMySql8Does) {
  Shop shop(shared());
  shop.sql("INSERT INTO orders VALUES (1, 'Paid', 5), (2, 'new', 5), (3, 'paid', 1)");
  Connector connector(all_columns_of(shop, "orders", "name = 'all'\n"));
  connector.start();
  const auto backfill = [&](const std::string& where) {
    return connector.command("backfill", {"--rule", "all", "--table", shop.orders(), "--where", where, "--wait"});
  };
  const Outcome refused = backfill("ROUND(total / 3) = 2");
  EXPECT_EQ(refused.exit_code, 2);
  EXPECT_THAT(refused.log, HasSubstr("could pick other rows"));
  EXPECT_EQ(backfill("status = 'PAID' AND total - 1 > 0").exit_code, 0);
  EXPECT_EQ(keys(connector.wait_for(1)), Strings{"1"});
}

TEST_P(OlderServers, MarkAllButARowThatStaysLocked) {
  MySql server(flags());
  Shop shop(server);
  server.sql(fmt::format("GRANT UPDATE ON *.* TO {}", kUser));
  Config config = orders_to_file(shop);
  config.rules += "mark_sent = { set = { status = 'sent' } }\n";
  Connector connector(config);
  connector.catch_up();
  shop.place_together(1, 5);
  shop.sql({"BEGIN", "UPDATE orders SET total = 1 WHERE id = 2"});
  connector.start();
  const auto unmarked = [&] {
    return server.value(fmt::format("SELECT GROUP_CONCAT(id) FROM {} WHERE status = 'new'", shop.orders()));
  };
  eventually("the free rows to be marked", [&] { return unmarked() == "2"; });
  shop.sql("COMMIT");
  eventually("the last mark", [&] { return unmarked().empty(); });
  EXPECT_EQ(keys(connector.messages()), numbers(1, 5));
}

TEST_P(OlderServers, SendABranchOnlyAtItsCommit) {
  Shop shop(shared());
  Connector connector(orders_to_file(shop));
  connector.catch_up();
  const auto write = [&](binlog::Session& session, int id, std::string_view ending) {
    const std::string xid = fmt::format("'{}', '{}', 7", shop.database(), id);
    session.execute("XA START " + xid);
    session.execute(fmt::format("INSERT INTO {} (id) VALUES ({})", shop.orders(), id));
    session.execute("XA END " + xid);
    session.execute(ending.empty() ? "XA PREPARE " + xid : fmt::format("XA COMMIT {} {}", xid, ending));
    return xid;
  };
  std::array sessions{shared().session(), shared().session(), shared().session()};
  const std::string undone = write(sessions[0], 1, "");
  const std::string late = write(sessions[1], 2, "");
  write(sessions[2], 3, "ONE PHASE");
  connector.catch_up();
  EXPECT_THAT(keys(connector.messages()), ElementsAre("3"));
  sessions[0].execute("XA ROLLBACK " + undone);
  sessions[1].execute("XA COMMIT " + late);
  connector.catch_up();
  EXPECT_THAT(keys(connector.messages()), ElementsAre("3", "2"));
}

TEST_P(OlderServers, HoldAnXaCommitThatSemiSyncStalls) {
  MySql source(flags() + kSemiSync);
  Shop shop(source);
  Connector gated(orders_to_file(shop));
  Connector ungated(orders_to_file(shop, "gate = false\n"));
  gated.start();
  ungated.start();
  shop.sql({"XA START 'x'", "INSERT INTO orders (id) VALUES (1)", "XA END 'x'", "XA PREPARE 'x'"});
  source.sql("SET GLOBAL rpl_semi_sync_source_enabled = ON");
  auto commit = std::async(std::launch::async, [&] { shop.sql("XA COMMIT 'x'"); });
  ungated.wait_for(1);
  EXPECT_EQ(source.value("SELECT COUNT(*) FROM " + shop.orders()), "0");
  gated.wait_for_log("waiting for");
  EXPECT_THAT(gated.messages(), IsEmpty());
  source.sql("SET GLOBAL rpl_semi_sync_source_enabled = OFF");
  EXPECT_THAT(keys(gated.wait_for(1)), ElementsAre("1"));
  commit.get();
}

TEST(OlderServersWithGtids, GoOnFromAPromotedReplica) {
  MySql primary(kGtids);
  Shop shop(primary);
  MySql replica(kGtids);
  replica.replicate_from(primary);
  Connector connector(orders_to_file(shop));
  connector.catch_up();
  shop.place_each(1, 2);
  connector.catch_up();
  shop.place(3);
  replica.catch_up_with(primary);
  primary.kill();
  replica.sql({"STOP REPLICA", "RESET REPLICA ALL", fmt::format("INSERT INTO {} (id) VALUES (4)", shop.orders())});
  connector.config.source = replica.url();
  connector.catch_up();
  replica.sql(fmt::format("INSERT INTO {} (id) VALUES (5)", shop.orders()));
  connector.catch_up();
  const Messages sent = connector.messages();
  ASSERT_EQ(keys(sent), numbers(1, 5));
  const std::string printed = run_tool(aftercommit(
      {"tail", replica.url(), "--table", shop.orders(), "--from", sent[4].headers.at("position"), "--to", "now"}));
  EXPECT_EQ(values_at(parse_lines(printed), "/after/id"), numbers(5, 5));
}

TEST_P(OlderServers, StopAtAPurgedLogAndAreGivenTheirOwnFixes) {
  MySql server(flags());
  Shop shop(server);
  Connector connector(orders_to_file(shop));
  connector.catch_up();
  shop.place(1);
  server.purge_logs();
  expect_fault(connector.run(), {"purged"});

  server.sql("SET GLOBAL binlog_format = 'MIXED'");
  const std::string said = Connector(orders_to_file(shop)).command("check").out;
  EXPECT_THAT(said, HasSubstr("SET GLOBAL binlog_format = 'ROW';  and put binlog_format = 'ROW' under [mysqld]"));
  EXPECT_THAT(said, Not(HasSubstr("PERSIST")));
}

}  // namespace
