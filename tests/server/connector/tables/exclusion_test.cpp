// An exclusion follows its column through renames.

#include "tests/server/connector/tables/common.h"

namespace {

using namespace support;

FOR_EACH_KIND_OF_LOG(Exclusions);

// Every phone number is `secret`.
struct Customers {
  explicit Customers(MySql& server) : shop(server), connector(config_of(shop, "")) {
    shop.sql({"CREATE TABLE customer (id INT PRIMARY KEY, phone VARCHAR(20) DEFAULT 'secret')",
              "INSERT INTO customer (id) VALUES (1)"});
  }
  void exclude(std::string_view name) {
    connector.config.rules = copy_of(shop) + fmt::format("exclude = ['{}.{}']\n", shop.database(), name);
  }
  void expect_hidden(const Strings& changes) const {
    EXPECT_EQ(changes_in(connector.messages()), changes);
    EXPECT_THAT(read_file(connector.file()), Not(HasSubstr("secret")));
  }

  Shop shop;
  Connector connector;
};

TEST_P(Exclusions, FollowATableAndAColumnAcrossRestarts) {
  for (const char* excluded : {"customer.phone", "cust*r.phone"}) {
    Customers test(shared());
    test.exclude(excluded);
    test.connector.catch_up();
    test.shop.sql("RENAME TABLE customer TO customers");
    test.connector.kill_at(Step::gated);
    test.connector.catch_up();
    test.shop.sql({"ALTER TABLE customers RENAME COLUMN phone TO Mobile", "INSERT INTO customers (id) VALUES (2)"});
    test.connector.catch_up();
    test.shop.sql({"ALTER TABLE customers CHANGE mobile cell VARCHAR(30) DEFAULT 'secret'",
                   "INSERT INTO customers (id) VALUES (3)"});
    test.connector.config.rules += "format = 'debezium'\n";
    EXPECT_EQ(test.connector.command("check").exit_code, 0);
    test.connector.catch_up();
    test.expect_hidden({"customer r 1", "customer t", "customers r 1", "customers c 2", "customers c 3"});
  }
}

TEST_P(Exclusions, FollowAColumnThatIsRenamedOnAShadowTable) {
  Customers test(shared());
  test.exclude("*.phone");
  test.connector.catch_up();
  for (const auto& [from, to, id] : {std::tuple("phone", "mobile", 2), {"mobile", "cell", 3}}) {
    test.shop.sql({"CREATE TABLE _customer_gho LIKE customer",
                   fmt::format("ALTER TABLE _customer_gho RENAME COLUMN {} TO {}", from, to),
                   "INSERT INTO _customer_gho SELECT * FROM customer",
                   "RENAME TABLE customer TO _customer_del, _customer_gho TO customer", "DROP TABLE _customer_del",
                   fmt::format("INSERT INTO customer (id) VALUES ({})", id)});
  }
  test.connector.catch_up();
  test.expect_hidden({"customer r 1", "customer c 2", "customer c 3"});
}

TEST_P(Exclusions, HoldForOlderRowsOnceTheConfigHasTheNewNames) {
  Customers test(shared());
  test.exclude("customer.phone");
  test.connector.catch_up();
  const std::string start = test.connector.offset();
  test.shop.sql(
      {"INSERT INTO customer (id) VALUES (2)", "ALTER TABLE customer RENAME COLUMN phone TO mobile, RENAME customers"});
  test.exclude("customers.mobile");
  test.connector.catch_up();
  test.expect_hidden({"customer r 1", "customer c 2", "customer t", "customers r 1", "customers r 2"});

  const Outcome replay = test.connector.command("replay", {"--from", start, "--sink", "stdout:"});
  EXPECT_THAT(changes_in(parse_lines(replay.out)), ElementsAre("customer c 2", "customer t"));
  EXPECT_THAT(replay.out, Not(HasSubstr("secret")));
}

TEST_P(Exclusions, FollowARenameThatTheOffsetIsMovedPast) {
  Customers test(shared());
  test.exclude("customer.phone");
  test.connector.catch_up();
  test.shop.sql("RENAME TABLE customer TO people");
  EXPECT_EQ(test.connector.command("offset", {"set", "now"}).exit_code, 0);
  test.connector.catch_up();
  test.expect_hidden({"customer r 1", "people r 1"});
}

TEST_P(Exclusions, OfAWholeTableStopItsRenameIntoThePattern) {
  Customers test(shared());
  test.exclude("customer");
  test.connector.catch_up();
  test.shop.sql({"RENAME TABLE customer TO _customer_old", "RENAME TABLE _customer_old TO people",
                 "INSERT INTO people (id) VALUES (2)"});
  test.shop.place(3);
  expect_fault(test.connector.run({"--to", "now"}), {"people", "would be published", "`exclude`"});
  EXPECT_EQ(test.connector.command("offset", {"skip"}).exit_code, 0);
  expect_fault(test.connector.run({"--to", "now"}), {"would be published"});
  test.exclude("people");
  test.connector.catch_up();
  test.expect_hidden({"orders c 3"});
}

TEST_P(Exclusions, OfAnEventAndItsIncludeFollowTheirColumns) {
  Customers test(shared());
  test.shop.sql("ALTER TABLE orders ADD card VARCHAR(20) DEFAULT 'secret'");
  test.connector.config.rules =
      event_on(test.shop.orders(),
               fmt::format("fields = '*'\nexclude = ['card']\ninclude.buyer = {{ table = '{}.customer', one = true, "
                           "match = {{ id = 'id' }}, fields = '*', exclude = ['phone'] }}",
                           test.shop.database()));
  test.connector.catch_up();
  test.shop.sql({"ALTER TABLE orders RENAME COLUMN card TO pan", "INSERT INTO orders (id) VALUES (1)",
                 "ALTER TABLE customer RENAME COLUMN phone TO mobile"});
  test.connector.catch_up();
  EXPECT_THAT(values(test.connector.messages()),
              ElementsAre(R"({"id":1,"status":"new","total":"0.00","buyer":{"id":1}})"));
}

}  // namespace
