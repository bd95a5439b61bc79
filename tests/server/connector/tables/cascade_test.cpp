// Foreign keys that change rows without the log showing it.

#include "tests/server/connector/tables/common.h"

namespace {

using namespace support;

FOR_EACH_KIND_OF_LOG(Cascades);

std::string item_with(std::string_view clause) {
  return fmt::format(
      "CREATE TABLE item (id INT PRIMARY KEY, state INT, order_id BIGINT, FOREIGN KEY (order_id) REFERENCES orders "
      "(id) {})",
      clause);
}

TEST(CascadesAtTheStart, AreRefusedWhereTheyCouldMisleadARule) {
  Shop shop(shared_mysql());
  const std::string item = shop.database() + ".item";
  const auto is_refused = [&](const std::string& rules) {
    const Outcome outcome = Connector(config_of(shop, rules)).run({"--to", "now"});
    if (outcome.exit_code != 0)
      expect_error(outcome, 2, {"config.toml:", "item_ibfk_1", "ON DELETE", R"(["cascades"])"});
    return outcome.exit_code != 0;
  };
  const std::string event = event_on(item, "fields = '*'");
  const std::string with_items =
      shop.order_created() +
      fmt::format("include.items = {{ table = '{}', match = {{ order_id = 'id' }}, fields = '*' }}\n", item);

  shop.sql(item_with("ON DELETE CASCADE"));
  EXPECT_TRUE(is_refused(changes_of(item)));
  EXPECT_THAT(Connector(config_of(shop, changes_of(item))).command("check").out, HasSubstr("ON DELETE CASCADE"));
  EXPECT_FALSE(is_refused(changes_of(item, "unlogged = ['cascades']")));
  EXPECT_FALSE(is_refused(changes_of(shop.orders())));
  EXPECT_TRUE(is_refused(event + "on = 'delete'"));
  EXPECT_FALSE(is_refused(event + "on = ['insert', 'update']"));
  EXPECT_TRUE(is_refused(with_items + "on = 'delete'"));
  EXPECT_FALSE(is_refused(with_items));

  shop.sql({"DROP TABLE item", item_with("ON DELETE SET NULL")});
  EXPECT_TRUE(is_refused(event + "on = 'update'"));
  EXPECT_FALSE(is_refused(event + "on = 'update'\nwhen = { state = 1 }"));
}

TEST_P(Cascades, OfDeletesStopAtTheStatementThatBringsThem) {
  Shop shop(shared());
  Shop stage(shared());
  stage.sql(item_with("ON DELETE CASCADE"));
  shop.sql(item_with(""));
  Connector connector(config_of(shop, copy_of(shop)));
  connector.start_scanned();
  shop.place(1);
  shop.sql("ALTER TABLE item ADD CONSTRAINT bad FOREIGN KEY (order_id) REFERENCES orders (id) ON DELETE CASCADE");
  expect_fault(connector.process().wait(), {"bad", "ON DELETE CASCADE", "skip"});
  shop.sql("ALTER TABLE item DROP FOREIGN KEY bad");
  expect_fault(connector.run({"--to", "now"}), {"bad"});
  EXPECT_EQ(connector.command("offset", {"skip"}).exit_code, 0);

  connector.start();
  shop.place(2);
  shop.sql(fmt::format("RENAME TABLE {}.item TO arrived", stage.database()));
  expect_fault(connector.process().wait(), {"arrived", "ON DELETE CASCADE"});
  EXPECT_THAT(changes_in(connector.messages()), ElementsAre("orders c 1", "orders c 2"));
}

TEST_P(Cascades, OfUpdatesStopOnlyWhenAReferencedKeyChanges) {
  Shop shop(shared());
  shop.sql({item_with("ON UPDATE CASCADE"), "INSERT INTO orders (id) VALUES (1)"});
  Connector connector(config_of(shop, changes_of(shop.database() + ".item")));
  connector.catch_up();
  shop.sql({"UPDATE orders SET total = 5", "INSERT INTO item VALUES (1, 0, 1)", "RENAME TABLE orders TO sales",
            "ALTER TABLE sales RENAME COLUMN id TO number"});
  connector.catch_up();
  // The key is gone by the time that the stream reads the update.
  shop.sql({"UPDATE sales SET number = 2", "ALTER TABLE item DROP FOREIGN KEY item_ibfk_1",
            "INSERT INTO item VALUES (2, 0, 2)"});
  for (int run = 0; run < 2; ++run) expect_fault(connector.run({"--to", "now"}), {"sales", "item", R"(["cascades"])"});
  EXPECT_EQ(connector.command("offset", {"skip"}).exit_code, 0);
  shop.sql("UPDATE sales SET number = 3");
  connector.catch_up();
  EXPECT_THAT(changes_in(connector.messages()), ElementsAre("item c 1", "item c 2"));
}

TEST_P(Cascades, OfUpdatesAreFollowedThroughOtherTablesAndThroughDdl) {
  Shop shop(shared());
  Connector connector(config_of(shop, changes_of(shop.database() + ".note")));
  connector.start_scanned();
  shop.sql({item_with("ON UPDATE CASCADE"), "INSERT INTO orders (id) VALUES (1)",
            "CREATE TABLE other (id INT PRIMARY KEY)", "INSERT INTO other VALUES (1)",
            "ALTER TABLE item ADD UNIQUE (order_id)",
            "CREATE TABLE note (id INT PRIMARY KEY, order_id BIGINT, other_id INT, FOREIGN KEY (order_id) REFERENCES "
            "item (order_id) ON UPDATE CASCADE, FOREIGN KEY (other_id) REFERENCES other (id) ON UPDATE SET NULL)",
            "ALTER TABLE note DROP FOREIGN KEY note_ibfk_2", "UPDATE other SET id = 2",
            "INSERT INTO note (id) VALUES (1)", "UPDATE orders SET id = 2"});
  expect_fault(connector.process().wait(), {"a key of " + shop.orders(), "note"});
  EXPECT_THAT(changes_in(connector.messages()), ElementsAre("note c 1"));
}

TEST(CascadesFromAHiddenParent, NeedItsColumnsOnlyAtAnUpdate) {
  MySql server;
  Shop shop(server);
  shop.sql(item_with("ON UPDATE CASCADE"));
  server.purge_logs();
  Account account(server);
  account.grant(shop.database() + ".item");
  Connector connector({.source = account.url(), .rules = changes_of(shop.database() + ".item")});
  connector.catch_up();
  shop.sql({"INSERT INTO orders (id) VALUES (1)", "INSERT INTO item VALUES (1, 0, 1)", "UPDATE orders SET total = 1",
            "INSERT INTO item VALUES (2, 0, 1)"});
  expect_fault(connector.run({"--to", "now"}), {"may have cascaded", shop.orders(), "grant SELECT"});
  EXPECT_THAT(changes_in(connector.messages()), ElementsAre("item c 1"));
  account.grant(shop.orders());
  connector.catch_up();
  EXPECT_THAT(changes_in(connector.messages()), ElementsAre("item c 1", "item c 2"));
}

}  // namespace
