// Events whose tables are renamed, swapped or granted late.

#include "tests/server/connector/tables/common.h"

namespace {

using namespace support;

FOR_EACH_KIND_OF_LOG(EventTables);

std::string event_with_snapshot(const Shop& shop, std::string_view table,
                                const std::string& snapshot = "snapshot = true") {
  return event_on(fmt::format("{}.{}", shop.database(), table), "fields = { id = 'id' }\n" + snapshot);
}

TEST_P(EventTables, ARenamedTableStopsAtItsFirstRowThatWouldFire) {
  Shop shop(shared());
  shop.place(1);
  Connector connector(config_of(shop, event_with_snapshot(shop, "orders")));
  connector.catch_up();
  shop.sql({"RENAME TABLE orders TO sales", "UPDATE sales SET total = 1"});
  connector.catch_up();
  shop.sql({"ALTER TABLE sales RENAME deals", "INSERT INTO deals (id) VALUES (2)"});
  for (int run = 0; run < 2; ++run) expect_fault(connector.run({"--to", "now"}), {shop.orders(), "deals", "`table`"});
  connector.config.rules = event_with_snapshot(shop, "deals");
  connector.catch_up();
  EXPECT_EQ(keys(connector.messages()), numbers(1, 2));
}

TEST_P(EventTables, OldOrdersAreNeverAnnouncedAgain) {
  Shop shop(shared());
  Shop stage(shared());
  shop.place(1);
  Connector connector(config_of(shop, event_with_snapshot(shop, "orders")));
  connector.catch_up();
  // A copy takes the name, at once and then in two steps. Rows of the old table are no longer orders.
  stage.place(1);
  shop.sql({fmt::format("RENAME TABLE orders TO old, {} TO orders", stage.orders()), "INSERT INTO old (id) VALUES (7)",
            "DROP TABLE orders", "RENAME TABLE old TO orders"});
  shop.place(2);
  connector.catch_up();
  // The config changes before the stream has seen the rename.
  shop.sql({"RENAME TABLE orders TO sales", "INSERT INTO sales (id) VALUES (3)"});
  connector.config.rules = event_with_snapshot(shop, "sales");
  connector.catch_up();
  // The stream never sees this one.
  shop.sql("RENAME TABLE sales TO deals");
  EXPECT_EQ(connector.command("offset", {"set", "now"}).exit_code, 0);
  connector.config.rules = event_with_snapshot(shop, "deals");
  connector.catch_up();
  EXPECT_EQ(keys(connector.messages()), numbers(1, 3));
}

TEST_P(EventTables, ATableThatIsRenamedInIsAnnouncedOnce) {
  Shop shop(shared());
  Shop stage(shared());
  stage.place_together(1, 2000);
  Connector connector(config_of(shop, event_with_snapshot(shop, "orders_*")));
  connector.catch_up();
  shop.sql({fmt::format("RENAME TABLE {} TO orders_1", stage.orders()), "INSERT INTO orders_1 (id) VALUES (2001)"});
  connector.kill_at(Step::chunk_read, 2);
  ASSERT_LT(connector.messages().size(), 2001);
  shop.sql({"RENAME TABLE orders_1 TO orders_2", "INSERT INTO orders_2 (id) VALUES (0)"});
  connector.catch_up();
  expect_each_once(keys(connector.messages()), numbers(0, 2001));
}

TEST_P(EventTables, ARenameInMidScanIsAStopAndTheScanGoesOn) {
  Shop shop(shared());
  shop.place_together(1, 1000);
  shop.place_together(1002, 2000);
  Connector connector(config_of(shop, event_with_snapshot(shop, "orders")));
  connector.kill_at(Step::chunk_read, 2);
  shop.place(1001);
  shop.sql("RENAME TABLE orders TO sales");
  expect_fault(connector.run({"--to", "now"}), {"sales", "before its snapshot had ended"});
  ASSERT_LT(connector.messages().size(), 2000);
  connector.config.rules = event_with_snapshot(shop, "sales");
  connector.catch_up();
  expect_each_once(keys(connector.messages()), numbers(1, 2000));
}

TEST(EventTablesWithNames, ALateGrantAnnouncesOnlyWhatTheStreamHasNot) {
  Shop shop(shared_gtid_mysql());
  shop.place_together(1, 2);
  Account account(shop.server());
  Connector connector({.source = account.url(), .rules = event_with_snapshot(shop, "orders")});
  connector.catch_up();
  shop.place(3);
  connector.catch_up();
  EXPECT_THAT(connector.log(), HasSubstr("waits for this account to be granted SELECT"));
  connector.start();
  shop.place(4);
  connector.wait_for(2);
  account.grant(shop.orders());
  connector.wait_for_log("scanned");
  connector.stop();
  connector.catch_up();
  EXPECT_THAT(keys(connector.messages()), ElementsAre("3", "4", "1", "2"));
}

TEST_P(EventTables, ARenamedIncludeStopsBeforeAMessageLacksItsRows) {
  Shop shop(shared());
  shop.sql("CREATE TABLE item (id INT PRIMARY KEY, order_id BIGINT)");
  const auto including = [&](std::string_view table) {
    return shop.order_created() +
           fmt::format(
               "include.items = {{ table = '{}.{}', match = {{ order_id = 'id' }}, fields = {{ id = 'id' }} }}\n",
               shop.database(), table);
  };
  Connector connector(config_of(shop, including("item")));
  connector.start();
  shop.sql({"RENAME TABLE item TO line", "BEGIN", "INSERT INTO orders (id) VALUES (1)",
            "INSERT INTO line VALUES (5, 1)", "COMMIT"});
  expect_fault(connector.process().wait(), {"line", "would have been included"});
  connector.config.rules = including("line");
  connector.catch_up();
  EXPECT_THAT(values(connector.messages()), ElementsAre(R"({"orderId":1,"items":[{"id":5}]})"));
}

TEST_P(EventTables, ALabelThatIsRenamedAwayFromAConditionIsAStop) {
  Shop shop(shared());
  shop.sql("ALTER TABLE orders MODIFY status ENUM('new', 'paid') DEFAULT 'new'");
  Connector connector(config_of(shop, shop.order_created() + "when = { status = 'paid' }\n"));
  connector.start();
  shop.sql({"ALTER TABLE orders MODIFY status ENUM('new', 'settled') DEFAULT 'new'",
            "INSERT INTO orders (id, status) VALUES (1, 'settled')"});
  expect_fault(connector.process().wait(), {"status", "can never be"});
  connector.config.rules = shop.order_created() + "when = { status = 'settled' }\n";
  connector.catch_up();
  EXPECT_THAT(keys(connector.messages()), ElementsAre("1"));
}

TEST_P(EventTables, AReplaceThatHitsAUniqueKeyIsAnUpdate) {
  Shop shop(shared());
  shop.sql({"ALTER TABLE orders ADD UNIQUE (status)", "INSERT INTO orders (id, status) VALUES (1, 'a')"});
  const std::string rules =
      shop.order_created() + event_on(shop.orders(), "on = 'update'\nfields = { changed = 'id' }");
  EXPECT_THAT(values(messages_of(shop, rules, {"REPLACE INTO orders (id, status) VALUES (2, 'a')"})),
              ElementsAre(R"({"changed":2})"));
}

}  // namespace
