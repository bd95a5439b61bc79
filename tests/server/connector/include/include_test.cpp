// Rows of other tables in an event.

#include "tests/server/connector/common.h"

namespace {

using namespace support;

class Including : public testing::Test {
 protected:
  Including() { shop.sql("CREATE TABLE items (id INT PRIMARY KEY, order_id BIGINT, sku VARCHAR(9))"); }

  std::string order_with_items(const std::string& keys, const std::string& include_keys = "") const {
    return event_on(shop.orders(),
                    fmt::format("fields = {{ id = 'id' }}\n{}\ninclude.items = {{ table = '{}.items', match = "
                                "{{ order_id = 'id' }}, fields = {{ sku = 'sku' }}{} }}",
                                keys, shop.database(), include_keys));
  }

  Shop shop{shared_mysql()};
};

TEST_F(Including, AnInsertTakesTheRowsAsItsOwnTransactionLeftThem) {
  const Messages messages = messages_of(
      shop, order_with_items("on = ['insert', 'delete']"),
      {"BEGIN", "INSERT INTO items VALUES (9, NULL, 'early')", "INSERT INTO orders (id) VALUES (1), (2), (3)",
       "INSERT INTO items VALUES (1, 1, 'a'), (2, 2, 'b'), (3, 1, 'gone')",
       "UPDATE items SET order_id = 1 WHERE id = 9", "DELETE FROM items WHERE id = 3", "COMMIT",
       "INSERT INTO items VALUES (4, 3, 'later')", "BEGIN", "DELETE FROM items WHERE order_id = 2",
       "DELETE FROM orders WHERE id = 2", "COMMIT"});
  EXPECT_THAT(values(messages),
              ElementsAre(R"({"id":1,"items":[{"sku":"early"},{"sku":"a"}]})", R"({"id":2,"items":[{"sku":"b"}]})",
                          R"({"id":3,"items":[]})", R"({"id":2,"items":[{"sku":"b"}]})"));
}

TEST_F(Including, UpdatesScansAndQueriesReadTheSource) {
  shop.sql({"INSERT INTO orders (id) VALUES (1)", "INSERT INTO items VALUES (2, 1, 'b'), (1, 1, 'a'), (3, 2, 'c')"});
  const Messages messages =
      messages_of(shop, order_with_items("on = ['insert', 'update']\nsnapshot = true", ", from = 'query'"),
                  {"UPDATE orders SET status = 'paid'", "INSERT INTO orders (id) VALUES (2)"});
  const std::string first = R"({"id":1,"items":[{"sku":"a"},{"sku":"b"}]})";
  EXPECT_THAT(values(messages), ElementsAre(first, first, R"({"id":2,"items":[{"sku":"c"}]})"));
}

TEST_F(Including, OneRowLendsItsColumns) {
  shop.sql("INSERT INTO orders VALUES (1, 'old', 1.50)");
  const std::string rule =
      event_on(shop.database() + ".items",
               "key = '{order.status}'\nfields = { total = 'order.total | number', detail = { sku = 'sku' } }\n"
               "include.order = { one = true, match = { id = 'order_id' }, table = '" +
                   shop.orders() + "' }");
  const Messages messages = messages_of(shop, rule,
                                        {"BEGIN", "INSERT INTO orders VALUES (2, 'new', 2)",
                                         "INSERT INTO items VALUES (1, 1, 'a'), (2, 2, 'b'), (3, 3, 'c')", "COMMIT",
                                         "UPDATE orders SET status = 'later' WHERE id = 2"});
  EXPECT_THAT(keys(messages), ElementsAre("old", "new", ""));
  EXPECT_THAT(values(messages),
              ElementsAre(R"({"total":1.50,"detail":{"sku":"a"}})", R"({"total":2.00,"detail":{"sku":"b"}})",
                          R"({"total":null,"detail":{"sku":"c"}})"));
}

TEST_F(Including, ShardsPairUp) {
  shop.sql({"CREATE TABLE order_1 LIKE orders", "CREATE TABLE order_2 LIKE orders",
            "CREATE TABLE order_item_1 LIKE items", "CREATE TABLE order_item_2 LIKE items"});
  const std::string rule = event_on(
      shop.database() + ".order_*",
      "on = ['insert', 'update']\nfields = { status = 'status' }\ninclude.items = { match = { order_id = 'id' }, "
      "fields = '*', exclude = ['id'], table = '" +
          shop.database() + ".order_item_*' }");
  const Messages messages =
      messages_of(shop, rule,
                  {"BEGIN", "INSERT INTO order_1 (id) VALUES (1)", "INSERT INTO order_2 (id) VALUES (1)",
                   "INSERT INTO order_item_2 VALUES (1, 1, 'b')", "COMMIT", "UPDATE order_2 SET status = 'paid'"});
  EXPECT_THAT(values_at(messages, "/items"),
              ElementsAre("[]", R"([{"orderId":1,"sku":"b"}])", R"([{"orderId":1,"sku":"b"}])"));
}

TEST_F(Including, AMissingColumnIsNamedAtTheStart) {
  shop.sql("ALTER TABLE items RENAME COLUMN sku TO skus");
  expect_error(Connector({.source = shop.server().url(), .rules = order_with_items("")}).run(), 2,
               {"config.toml:", "`skus`"});
}

std::string with_items(const Shop& shop, const std::string& keys, const std::string& column) {
  return event_on(shop.orders(),
                  fmt::format("on = ['insert', 'update']\nfields = {{}}\n{}\ninclude.items = {{ table = '{}.items', "
                              "match = {{ order_id = 'id' }}, fields = {{ n = '{}' }} }}",
                              keys, shop.database(), column));
}

TEST(IncludeMatching, GoesByTheIncludedColumnInATransactionAsOnTheSource) {
  struct Case {
    std::string our_type, ours, their_type;
    Strings theirs;
    std::string matched;  // by their places in `theirs`
  };
  const auto text = [](const char* collation) { return fmt::format("VARCHAR(9) COLLATE {}", collation); };
  const std::string loose = text("utf8mb4_0900_ai_ci");
  const std::string padded = text("utf8mb4_general_ci");
  const std::vector<Case> cases{
      {loose, "'A1'", loose, {"'a1'", "'A1'", "'á1'", "'A1 '", "'b1'"}, "012"},
      {padded, "'A1 '", padded, {"'a1   '", "'A1'", "' A1'"}, "01"},
      {loose, "'A1'", text("utf8mb4_bin"), {"'a1'", "'A1'", "'A1 '"}, "12"},
      {text("utf8mb4_bin"), "'A1'", loose, {"'a1'", "'A1'", "'A2'"}, "01"},
      {loose, "'É'", text("latin1_general_ci"), {"'é'", "'e'"}, "0"},
      {loose, "'A1'", "VARBINARY(9)", {"'a1'", "'A1'", "'A1 '"}, "1"},
      {"INT", "7", "DECIMAL(5,2)", {"7", "7.5", "70"}, "0"},
      {"DECIMAL(5,2)", "7", "INT", {"7", "8", "700"}, "0"},
      {"DECIMAL(5,2)", "7.5", "INT", {"7", "8"}, ""},
      {"INT", "7", loose, {"'7'", "'70'"}, "0"},
      {loose, "'007'", "INT", {"7", "0"}, "0"},
  };
  Shop shop(shared_mysql());
  for (size_t i = 0; i < cases.size(); ++i) {
    shop.sql({fmt::format("CREATE TABLE ours_{} (id INT PRIMARY KEY, ref {}, version INT)", i, cases[i].our_type),
              fmt::format("CREATE TABLE theirs_{} (n INT PRIMARY KEY, ref {}, KEY (ref))", i, cases[i].their_type)});
  }
  Connector connector(
      {.source = shop.server().url(),
       .rules = event_on(shop.database() + ".ours_*",
                         fmt::format("on = ['insert', 'update']\nfields = {{}}\ninclude.items = {{ table = "
                                     "'{}.theirs_*', match = {{ ref = 'ref' }}, fields = {{ n = 'n' }} }}",
                                     shop.database()))});
  connector.catch_up();
  for (size_t i = 0; i < cases.size(); ++i) {
    shop.sql({"BEGIN", fmt::format("INSERT INTO ours_{} VALUES (1, {}, 1)", i, cases[i].ours)});
    for (size_t n = 0; n < cases[i].theirs.size(); ++n) {
      shop.sql(fmt::format("INSERT INTO theirs_{} VALUES ({}, {})", i, n, cases[i].theirs[n]));
    }
    shop.sql({"COMMIT", fmt::format("UPDATE ours_{} SET version = 2", i)});
  }
  connector.catch_up();

  Strings matched = values_at(connector.messages(), "/items");
  ASSERT_EQ(matched.size(), 2 * cases.size());
  for (std::string& list : matched) std::erase_if(list, [](char c) { return c < '0' || c > '9'; });
  for (size_t i = 0; i < cases.size(); ++i) {
    const Case& c = cases[i];
    SCOPED_TRACE(fmt::format("{} {} against {} {}", c.our_type, c.ours, c.their_type, fmt::join(c.theirs, ", ")));
    EXPECT_EQ(matched[2 * i], c.matched) << "in the transaction";
    EXPECT_EQ(matched[2 * i + 1], c.matched) << "on the source";
  }
}

TEST(IncludeCost, ASnapshotAndAnUpdateOfManyRowsFetchInBatches) {
  constexpr int kOrders = 2000;
  MySql server(kGtids);
  Shop shop(server);
  shop.sql("CREATE TABLE items (id INT PRIMARY KEY, order_id BIGINT, KEY (order_id))");
  shop.place_together(1, kOrders);
  fill(shop, "items", "i, (i + 1) DIV 2", 2 * kOrders);
  Connector connector({.source = server.url(), .rules = with_items(shop, "snapshot = true", "id")});
  const auto selects_to_catch_up = [&] {
    const int64_t before = server_counter(server, "Com_select");
    connector.catch_up();
    return server_counter(server, "Com_select") - before;
  };
  EXPECT_LT(selects_to_catch_up(), kOrders / 10) << "for the snapshot";
  shop.sql("UPDATE orders SET status = 'paid'");
  EXPECT_LT(selects_to_catch_up(), kOrders / 10) << "for the update";

  Strings wanted;
  for (int id = 1; id <= kOrders; ++id) {
    wanted.push_back(fmt::format(R"({{"items":[{{"n":{}}},{{"n":{}}}]}})", 2 * id - 1, 2 * id));
  }
  EXPECT_EQ(values(connector.messages()), wanted + wanted);
}

TEST(IncludeCost, SmallTransactionsOfABacklogShareQueriesAndAFaultKeepsItsPlace) {
  MySql server(kGtids);
  Shop shop(server);
  shop.sql("CREATE TABLE users (id BIGINT PRIMARY KEY, name VARCHAR(9))");
  Connector connector(
      {.source = server.url(),
       .rules = event_on(shop.orders(), fmt::format("fields = {{ name = 'user.name' }}\ninclude.user = {{ "
                                                    "table = '{}.users', match = {{ id = 'id' }}, one = true }}",
                                                    shop.database()))});
  connector.catch_up();
  Strings expected;
  for (int id = 1; id <= 2000; ++id) {
    shop.sql(fmt::format("INSERT INTO users VALUES ({0}, 'user {0}')", id));
    shop.place(id);
    if (id == 900) shop.sql("ALTER TABLE orders ADD note TEXT");
    expected.push_back(fmt::format(R"({{"name":"user {}"}})", id));
  }
  shop.sql({"SET binlog_format = STATEMENT", "INSERT INTO orders (id) VALUES (0)", "SET binlog_format = ROW"});
  shop.place(2001);

  const int64_t before = server_counter(server, "Com_select");
  const Outcome outcome = connector.run({"--to", "now"});
  EXPECT_LT(server_counter(server, "Com_select") - before, 300);
  EXPECT_THAT(outcome.log, HasSubstr("binlog_format is not ROW"));
  EXPECT_EQ(values(connector.messages()), expected);
}

TEST(IncludeCost, PastItsLimitsARowIsUnsendableInBoundedMemory) {
  using testing::AllOf;
  const auto too_many = AllOf(HasSubstr("include"), testing::ContainsRegex("100,?000"));
  const auto too_large = AllOf(HasSubstr("include"), testing::ContainsRegex("16 MiB|16,?777,?216"));
  MySql server(kGtids);
  Shop shop(server);
  shop.sql("CREATE TABLE items (order_id BIGINT, line INT, note MEDIUMTEXT, PRIMARY KEY (order_id, line))");
  const auto place = [&](int id, int items, int bytes) {
    shop.sql("BEGIN");
    shop.place(id);
    fill(shop, "items", fmt::format("{}, i, REPEAT('x', {})", id, bytes), items);
    shop.sql("COMMIT");
  };
  Connector connector({.source = server.url(), .rules = with_items(shop, "", "note")});
  connector.catch_up();
  place(1, 100'000, 1);
  place(2, 400'000, 150);
  const Outcome stopped = connector.run({"--to", "now"});
  expect_fault(stopped, {"id=2"});
  EXPECT_THAT(stopped.log, too_many);
  EXPECT_LT(connector.process().peak_rss_bytes(), 200 << 20);

  place(3, 17, 1 << 20);
  // Updates read the source.
  shop.sql({"INSERT INTO items VALUES (1, 0, 'x')", "UPDATE orders SET status = 'paid'"});
  place(4, 1, 1);
  connector.config.sink_keys = "dead_letter = 'dead'";
  connector.catch_up();
  EXPECT_LT(connector.process().peak_rss_bytes(), 200 << 20);

  Messages sent;
  Messages dead;
  for (Message& message : connector.messages()) (message.topic == "dead" ? dead : sent).push_back(std::move(message));
  ASSERT_THAT(keys(sent), ElementsAre("1", "4"));
  EXPECT_EQ(occurrences(*sent[0].value, R"({"n":"x"})"), 100'000);
  EXPECT_THAT(values_at(dead, "/key/id"), ElementsAre("2", "3", "1", "2", "3"));
  EXPECT_THAT(values_at(dead, "/reason"), ElementsAre(too_many, too_large, too_many, too_many, too_large));
}

}  // namespace
