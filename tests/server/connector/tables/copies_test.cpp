// What [[changes]] send when DDL changes rows without row events.

#include <set>

#include "tests/server/connector/tables/common.h"
#include "tests/server/tail.h"

namespace {

using namespace support;

FOR_EACH_KIND_OF_LOG(Copies);

constexpr const char* kPartitioned =
    "CREATE TABLE p (id INT PRIMARY KEY) PARTITION BY RANGE (id) (PARTITION low VALUES LESS THAN (10), "
    "PARTITION high VALUES LESS THAN MAXVALUE)";

TEST_P(Copies, ASwapIsATAndAScanWithNewIds) {
  Shop shop(shared());
  Shop stage(shared());
  shop.place_together(1, 2);
  stage.place_together(2, 3);
  Connector connector(config_of(shop, copy_of(shop)));
  connector.start();
  connector.wait_for(2);
  shop.sql(fmt::format("RENAME TABLE orders TO {0}.old, {0}.orders TO orders", stage.database()));
  connector.wait_for(5);
  shop.sql(fmt::format("RENAME TABLE {}.old TO arrived", stage.database()));
  const Messages messages = connector.wait_for(7);
  EXPECT_THAT(changes_in(messages), ElementsAre("orders r 1", "orders r 2", "orders t", "orders r 2", "orders r 3",
                                                "arrived r 1", "arrived r 2"));
  const Strings ids = headers(messages, "id");
  EXPECT_EQ(std::set(ids.begin(), ids.end()).size(), ids.size());
}

TEST_P(Copies, ADropClearsTheCopyAndACreateNeedsNoScan) {
  Shop shop(shared());
  shop.place(1);
  const Messages messages =
      messages_of(shop, copy_of(shop),
                  {"DROP TABLE IF EXISTS orders, never", "CREATE TABLE orders (id INT PRIMARY KEY)",
                   "INSERT INTO orders VALUES (2)", "CREATE TABLE copy (PRIMARY KEY (id)) SELECT id FROM orders",
                   "DROP DATABASE " + shop.database()});
  EXPECT_THAT(changes_in(messages),
              ElementsAre("orders r 1", "orders t", "orders c 2", "copy c 2", "copy t", "orders t"));
}

TEST_P(Copies, AnOnlineSchemaChangeSendsNothing) {
  Shop shop(shared());
  shop.place(1);
  const Messages messages =
      messages_of(shop, copy_of(shop),
                  {"CREATE TABLE _orders_gho LIKE orders", "INSERT INTO _orders_gho SELECT * FROM orders",
                   "CREATE TABLE _orders_del (id INT)", "DROP TABLE _orders_del",
                   "RENAME TABLE orders TO _orders_del, _orders_gho TO orders", "DROP TABLE _orders_del",
                   "CREATE TABLE __orders_new LIKE orders", "INSERT INTO __orders_new SELECT * FROM orders",
                   "RENAME TABLE orders TO _orders_old, __orders_new TO orders", "INSERT INTO orders (id) VALUES (2)"});
  EXPECT_THAT(changes_in(messages), ElementsAre("orders r 1", "orders c 2"));
}

TEST_P(Copies, TheScanOfASwapOutlastsAKillAndAChangedConfig) {
  Shop shop(shared());
  Shop stage(shared());
  stage.place_together(1, 2000);
  Connector connector(config_of(shop, copy_of(shop)));
  connector.catch_up();
  shop.sql(fmt::format("RENAME TABLE orders TO {0}.old, {0}.orders TO orders", stage.database()));
  connector.kill_at(Step::chunk_read, 2);
  ASSERT_LT(connector.messages().size(), 2001);
  connector.config.rules += "truncate = true\n" + stage.order_created();
  connector.catch_up();
  Strings wanted{"orders t"};
  for (const std::string& id : numbers(1, 2000)) wanted.push_back("orders r " + id);
  EXPECT_EQ(changes_in(connector.messages()), wanted);
}

TEST_P(Copies, AnExchangedPartitionIsScannedAndALostOneIsAStop) {
  Shop shop(shared());
  shop.sql({kPartitioned, "INSERT INTO p VALUES (1), (11)", "CREATE TABLE x (id INT PRIMARY KEY)",
            "INSERT INTO x VALUES (2)"});
  Connector connector(config_of(shop, changes_of(shop.database() + ".p")));
  connector.catch_up();
  shop.sql("ALTER TABLE p EXCHANGE PARTITION low WITH TABLE x");
  connector.catch_up();
  shop.sql({"ALTER TABLE p TRUNCATE PARTITION low", "INSERT INTO p VALUES (3)", "ALTER TABLE p DROP PARTITION high",
            "INSERT INTO p VALUES (4)"});
  for (int run = 0; run < 2; ++run) expect_fault(connector.run({"--to", "now"}), {"partition", R"(["partitions"])"});
  EXPECT_EQ(connector.command("offset", {"skip"}).exit_code, 0);
  expect_fault(connector.run({"--to", "now"}), {"partition"});
  connector.config.rules += "unlogged = ['Partitions']\n";
  connector.catch_up();
  EXPECT_THAT(changes_in(connector.messages()),
              ElementsAre("p r 1", "p r 11", "p t", "p r 2", "p r 11", "p c 3", "p c 4"));
}

TEST_P(Copies, WithoutASnapshotASwapIsAStopAndTruncateCanBeLeftOut) {
  Shop shop(shared());
  Connector connector(config_of(shop, changes_of(shop.orders(), "snapshot = false")));
  connector.catch_up();
  shop.place(1);
  shop.sql({"CREATE TABLE fresh LIKE orders", "RENAME TABLE orders TO old, fresh TO orders"});
  shop.place(2);
  shop.sql({"TRUNCATE orders", "DROP TABLE orders"});
  for (int run = 0; run < 2; ++run) expect_fault(connector.run({"--to", "now"}), {"fresh", R"(["swaps"])"});
  connector.config.rules += "unlogged = ['swaps']\ntruncate = false\n";
  connector.catch_up();
  EXPECT_THAT(changes_in(connector.messages()), ElementsAre("orders c 1", "orders c 2"));
}

TEST_P(Copies, ATableThatIsGrantedLaterIsScanned) {
  Shop shop(shared());
  shop.place(1);
  shop.sql({"CREATE TABLE b (id INT PRIMARY KEY)", "INSERT INTO b VALUES (2)", "CREATE TABLE c (id INT PRIMARY KEY)",
            "INSERT INTO c VALUES (3)"});
  Account account(shared());
  Connector connector({.source = account.url(), .rules = copy_of(shop)});
  connector.catch_up();
  account.grant(shop.orders());
  connector.start();
  connector.wait_for(1);
  account.grant(shop.database() + ".b");
  connector.wait_for(2);
  account.grant("*.*");
  EXPECT_THAT(changes_in(connector.wait_for(3)), ElementsAre("orders r 1", "b r 2", "c r 3"));
}

TEST_P(Copies, ATableThatOnlyALateScanHasSentIsClearedByItsDrop) {
  for (const bool restarts : {false, true}) {
    Shop shop(shared());
    shop.place(1);
    Account account(shared());
    Connector connector({.source = account.url(), .rules = copy_of(shop)});
    connector.start_scanned();
    account.grant(shop.orders());
    connector.wait_for(1);
    if (restarts) connector.stop();
    shop.sql("DROP TABLE orders");
    if (restarts) connector.start();
    EXPECT_THAT(changes_in(connector.wait_for(2)), ElementsAre("orders r 1", "orders t"));
  }
}

TEST_P(Copies, TablesDoNotShareATopicByAccident) {
  Shop shop(shared());
  shop.sql({"CREATE TABLE 订单 (id INT PRIMARY KEY)", "INSERT INTO 订单 VALUES (1)"});
  Connector connector(config_of(shop, copy_of(shop)));
  connector.start();
  connector.wait_for(1);
  shop.sql({"CREATE TABLE 客户 (id INT PRIMARY KEY)", "INSERT INTO 客户 VALUES (1)"});
  expect_fault(connector.process().wait(), {"订单", "客户", "share the topic", "`topic`"});
  expect_error(connector.run(), 2, {"订单", "客户", "share the topic"});
  EXPECT_THAT(connector.command("check").out, HasSubstr("share the topic"));

  const std::string customers = shop.database() + ".客户";
  connector.config.rules += fmt::format("exclude = ['{}']\n", customers) +
                            changes_of(customers, "topic = '{@database}.customers'\nsnapshot = false");
  connector.catch_up();
  const Messages messages = connector.messages();
  ASSERT_THAT(changes_in(messages), ElementsAre("订单 r 1", "客户 c 1"));
  EXPECT_EQ(messages[1].topic, shop.database() + ".customers");
}

TEST(CopiesOnKafka, DotsAndUnderscoresClash) {
  Shop shop(shared_mysql());
  shop.sql({"CREATE TABLE a_b (id INT PRIMARY KEY)", "CREATE TABLE `a.b` (id INT PRIMARY KEY)"});
  Connector connector({.source = shop.server().url(), .rules = copy_of(shop), .sink = shared_kafka().url()});
  expect_error(connector.run(), 2, {"a_b", "a.b", "one letter"});
}

TEST(CopiesOnOneTopic, ATIsAStop) {
  Shop shop(shared_mysql());
  shop.sql("CREATE TABLE b (id INT PRIMARY KEY)");
  Connector connector(config_of(shop, copy_of(shop) + "topic = 'all'\n"));
  connector.catch_up();
  shop.sql({"INSERT INTO b VALUES (1)", "TRUNCATE b", "INSERT INTO orders (id) VALUES (2)"});
  expect_fault(connector.run({"--to", "now"}), {"topic all", "truncate = false"});
  connector.config.rules += "truncate = false\n";
  connector.catch_up();
  EXPECT_THAT(changes_in(connector.messages()), ElementsAre("b c 1", "orders c 2"));
}

TEST(CopiesInAReplay, TheLiveSinkGetsTheScanAfterTheT) {
  Shop shop(shared_mysql());
  Shop stage(shared_mysql());
  stage.place(2);
  Connector connector(config_of(shop, copy_of(shop)));
  connector.catch_up();
  const std::string start = connector.offset();
  shop.place(1);
  shop.sql(fmt::format("RENAME TABLE orders TO {0}.old, {0}.orders TO orders", stage.database()));
  connector.catch_up();
  const Messages live = connector.messages();
  ASSERT_THAT(changes_in(live), ElementsAre("orders c 1", "orders t", "orders r 2"));

  EXPECT_EQ(connector.command("replay", {"--from", start}).exit_code, 0);
  EXPECT_EQ(headers(connector.messages(), "id"), headers(live, "id") + headers(live, "id"));
  const Outcome aside = connector.command("replay", {"--from", start, "--sink", "stdout:"});
  EXPECT_THAT(changes_in(parse_lines(aside.out)), ElementsAre("orders c 1", "orders t"));
  EXPECT_THAT(aside.log, HasSubstr("no snapshot sends those rows"));
}

TEST(CopiesInAReplay, ThatIsCutShortHoldTheStreamUntilItIsRunAgain) {
  Shop shop(shared_mysql());
  Connector connector(config_of(shop, copy_of(shop)));
  connector.catch_up();
  const std::string start = connector.offset();
  shop.place(1);
  connector.catch_up();
  const Strings replay = aftercommit({"replay", connector.write_config(), "--from", start});
  EXPECT_EQ(Process(replay, {.environment = {"AFTERCOMMIT_INTERRUPT=kill:stored:1"}}).wait().exit_code, 128 + SIGKILL);
  expect_fault(connector.run({"--to", "now"}), {"replay", "has not ended", start});
  EXPECT_EQ(Process(replay).wait().exit_code, 0);
  connector.catch_up();
  EXPECT_THAT(changes_in(connector.messages()), ElementsAre("orders c 1", "orders c 1", "orders c 1"));
}

TEST(CopiesInATail, OnlyATruncateIsAT) {
  Shop shop(shared_gtid_mysql());
  const std::string start = shop.server().gtid_position();
  shop.sql({kPartitioned, "INSERT INTO p VALUES (1)", "ALTER TABLE p DROP PARTITION high", "TRUNCATE p",
            "RENAME TABLE p TO q", "DROP TABLE q"});
  const Outcome outcome = tail_from(shop.server().url(), shop.database() + ".*", start);
  EXPECT_EQ(outcome.exit_code, 0) << outcome.log;
  EXPECT_THAT(changes_in(parse_lines(outcome.out)), ElementsAre("p c 1", "p t"));
  EXPECT_EQ(occurrences(outcome.log, "logs no rows"), 3) << outcome.log;
}

}  // namespace
