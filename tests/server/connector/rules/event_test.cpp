// What [[event]] and [[changes]] send for a transaction.

#include <set>

#include "tests/server/connector/common.h"

namespace {

using namespace support;

FOR_EACH_KIND_OF_LOG(Events);

std::string event(const Shop& shop, std::string_view type, std::string_view keys) {
  return fmt::format("[[event]]\ntype = \"{0}\"\ntable = \"{1}\"\ntopic = \"{0}\"\n{2}\n", type, shop.orders(), keys);
}

TEST(EventFields, NameAColumnInAnyLetterCaseBeyondAscii) {
  Shop shop(shared_mysql());
  shop.sql("ALTER TABLE orders ADD Größe INT, ADD сумма INT");
  const Messages messages = messages_of(shop, event(shop, "A", R"(fields = { size = "GRÖßE", sum = "Сумма" })"),
                                        {"INSERT INTO orders (id, GRÖßE, Сумма) VALUES (1, 2, 3)"});
  EXPECT_THAT(values(messages), ElementsAre(R"({"size":2,"sum":3})"));
}

TEST_P(Events, ACommittedOrderBecomesOrderCreated) {
  Shop shop(shared());
  Connector connector(orders_to_file(shop));
  connector.start();
  shop.place(42);

  const Messages messages = connector.wait_for(1);
  ASSERT_EQ(messages.size(), 1);
  EXPECT_EQ(messages[0].topic, shop.topic());
  EXPECT_EQ(messages[0].key, "42");
  EXPECT_EQ(messages[0].value, R"({"orderId":42})");
  using testing::MatchesRegex;
  using testing::Pair;
  EXPECT_THAT(messages[0].headers, ElementsAre(Pair("committed_at", MatchesRegex("[0-9-]{10}T[0-9:.]+Z")),
                                               Pair("id", MatchesRegex("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")),
                                               Pair("position", Not(IsEmpty())), Pair("type", "OrderCreated")));
  connector.stop();
}

TEST_P(Events, ARolledBackOrderSaysNothing) {
  Shop shop(shared());
  const Messages messages =
      messages_of(shop, shop.order_created(),
                  {"BEGIN", "INSERT INTO orders (id) VALUES (1)", "ROLLBACK",  //
                   "BEGIN", "INSERT INTO orders (id) VALUES (2)", "SAVEPOINT s", "INSERT INTO orders (id) VALUES (3)",
                   "ROLLBACK TO s", "INSERT INTO orders (id) VALUES (4)", "COMMIT"});
  EXPECT_THAT(keys(messages), ElementsAre("2", "4"));
}

TEST_P(Events, AnOrderIsShownAsItWasCommitted) {
  Shop shop(shared());
  shop.place(9);
  const Messages messages = messages_of(
      shop, event(shop, "Created", R"(fields = "*")"),
      {"BEGIN", "INSERT INTO orders (id) VALUES (1), (2), (3)", "UPDATE orders SET total = 19.9 WHERE id = 1",
       "UPDATE orders SET status = 'placed' WHERE id = 1", "DELETE FROM orders WHERE id = 2",
       "UPDATE orders SET id = 4 WHERE id = 3", "UPDATE orders SET id = 10 WHERE id = 9", "COMMIT"});
  EXPECT_THAT(values(messages), ElementsAre(R"({"id":1,"status":"placed","total":"19.90"})",
                                            R"({"id":4,"status":"new","total":"0.00"})"));
}

TEST_P(Events, WhenAndWasSeeTheNetChange) {
  Shop shop(shared());
  shop.place_together(1, 4);
  const std::string rules = event(shop, "Cancelled", R"(on = "update"
when = { status = ["cancelled", "expired"] }
was = { status = "new" }
fields = { orderId = "id", why = "status" })") +
                            event(shop, "Prepaid", "when = { status = \"paid\" }\nfields = { orderId = \"id\" }") +
                            event(shop, "Erased", "on = \"delete\"\nfields = { last = \"status\" }");
  const Messages messages = messages_of(
      shop, rules,
      {"UPDATE orders SET status = 'cancelled' WHERE id = 1", "UPDATE orders SET total = 5 WHERE id = 1",
       "UPDATE orders SET status = 'paid' WHERE id = 2", "UPDATE orders SET status = 'cancelled' WHERE id = 2", "BEGIN",
       "UPDATE orders SET status = 'cancelled' WHERE id = 3", "UPDATE orders SET status = 'new' WHERE id = 3",
       "UPDATE orders SET status = 'paid' WHERE id = 4", "UPDATE orders SET status = 'expired' WHERE id = 4", "COMMIT",
       "INSERT INTO orders (id, status) VALUES (5, 'new'), (6, 'paid')", "DELETE FROM orders WHERE id = 6"});
  EXPECT_THAT(headers(messages, "type"), ElementsAre("Cancelled", "Cancelled", "Prepaid", "Erased"));
  EXPECT_THAT(values(messages), ElementsAre(R"({"orderId":1,"why":"cancelled"})", R"({"orderId":4,"why":"expired"})",
                                            R"({"orderId":6})", R"({"last":"paid"})"));
}

TEST_P(Events, KeysAndHeadersAreTemplates) {
  Shop shop(shared());
  const Messages messages = messages_of(shop, event(shop, "Created", R"(key = "order-{id}"
headers = { __TypeId__ = "com.demo.OrderCreated", state = "{status}" }
fields = { orderId = "id" })"),
                                        {"INSERT INTO orders (id, status) VALUES (7, 'a \"b\"')"});
  EXPECT_THAT(keys(messages), ElementsAre("order-7"));
  EXPECT_THAT(headers(messages, "__TypeId__"), ElementsAre("com.demo.OrderCreated"));
  EXPECT_THAT(headers(messages, "state"), ElementsAre("a \"b\""));
}

TEST_P(Events, NumbersTextAndTimesAreExact) {
  Shop shop(shared());
  shop.sql(
      "ALTER TABLE orders ADD big BIGINT UNSIGNED, ADD tiny TINYINT, ADD note TEXT, ADD day DATE, "
      "ADD placed_at DATETIME(3), ADD paid_at TIMESTAMP NULL, ADD took TIME, ADD season YEAR, ADD nothing INT");
  const Messages messages =
      messages_of(shop, event(shop, "Created", R"(fields = "*")"),
                  {"SET time_zone = '+08:00'",
                   "INSERT INTO orders VALUES (-9223372036854775808, 'é', -0.05, 18446744073709551615, -128, '请😀\"', "
                   "'2025-03-04', '2025-03-04 05:06:07.12', '2025-03-04 05:06:07', '-838:59:59', 2025, NULL)"});
  EXPECT_THAT(values(messages),
              ElementsAre(R"({"id":-9223372036854775808,"status":"é","total":"-0.05","big":18446744073709551615,)"
                          R"("tiny":-128,"note":"请😀\"","day":"2025-03-04","placedAt":"2025-03-04T05:06:07.120",)"
                          R"("paidAt":"2025-03-03T21:06:07Z","took":"-838:59:59","season":2025,"nothing":null})"));
}

TEST_P(Events, ChangesReportEveryChangeAndKeyChangesLeaveTombstones) {
  Shop shop(shared());
  const Messages messages = messages_of(shop, shop.changes(),
                                        {"BEGIN", "INSERT INTO orders (id) VALUES (1)", "UPDATE orders SET total = 2",
                                         "COMMIT", "UPDATE orders SET id = 2", "DELETE FROM orders"});
  EXPECT_THAT(values_at(messages, "/op"),
              ElementsAre(R"("c")", R"("u")", R"("d")", "null", R"("c")", R"("d")", "null"));
  const std::string one = R"({"id":1})";
  const std::string two = R"({"id":2})";
  ASSERT_THAT(keys(messages), ElementsAre(one, one, one, one, two, two, two));
  EXPECT_THAT(messages[1].topic, testing::EndsWith('.' + shop.orders()));
  EXPECT_EQ(messages[1].at("/before"), R"({"id":1,"status":"new","total":"0.00"})");
  EXPECT_EQ(messages[1].at("/after"), R"({"id":1,"status":"new","total":"2.00"})");
}

TEST_P(Events, IdsSurviveARereadAndOtherRules) {
  Shop shop(shared());
  shop.sql("CREATE TABLE other (id INT PRIMARY KEY)");
  Connector first(orders_to_file(shop));
  first.catch_up();
  shop.place(1);
  shop.sql({"BEGIN", "INSERT INTO other VALUES (1)", "INSERT INTO orders (id) VALUES (2), (3)", "COMMIT"});
  shop.sql({"DELETE FROM orders WHERE id = 2", "INSERT INTO orders (id) VALUES (2)"});
  first.catch_up();
  const Messages sent = first.messages();
  ASSERT_THAT(keys(sent), ElementsAre("1", "2", "3", "2"));
  const Strings ids = headers(sent, "id");
  EXPECT_EQ(std::set(ids.begin(), ids.end()).size(), ids.size());

  // A message's `position` brings its transaction again.
  Connector second(orders_to_file(shop, start_at(sent[1].headers.at("position"))));
  second.config.rules = shop.changes() + shop.order_created();
  second.catch_up();
  Messages again = second.messages();
  std::erase_if(again, [&](const Message& message) { return message.topic != shop.topic(); });
  EXPECT_EQ(again, Messages(sent.begin() + 1, sent.end()));
}

}  // namespace
