// Outboxes, dead letters, included rows and conversions.

#include "tests/server/common.h"

namespace {

using namespace support;

std::string outbox_in(Shop& shop, const std::string& payload_type = "JSON") {
  shop.sql(
      "CREATE TABLE outbox (id VARCHAR(36) PRIMARY KEY, aggregatetype VARCHAR(255), aggregateid VARCHAR(255), "
      "type VARCHAR(255), payload " +
      payload_type + ")");
  return fmt::format("[[outbox]]\ntable = \"{}.outbox\"\n", shop.database());
}

// What a rule makes of some statements.
Messages messages_of(Shop& shop, const std::string& rules, std::initializer_list<std::string_view> statements,
                     const std::string& source_keys = "") {
  Connector connector({.source = shop.server().url(), .rules = rules, .source_keys = source_keys});
  connector.catch_up();
  shop.sql(statements);
  connector.catch_up();
  return connector.messages();
}

std::string event_on(const std::string& table, const std::string& keys) {
  return fmt::format("[[event]]\ntype = 'E'\ntopic = 'e'\ntable = '{}'\n{}\n", table, keys);
}

TEST(Outbox, SendsEachInsertWithItsLastValuesAndWarnsOfLaterUpdates) {
  Shop shop(shared_mysql());
  Connector connector({.source = shop.server().url(), .rules = outbox_in(shop) + "tombstone = true"});
  connector.catch_up();
  const char* insert = "INSERT INTO outbox VALUES ('e1', 'Order', '1', 'A', '1')";
  shop.sql({"BEGIN", insert, "UPDATE outbox SET payload = '2'", "DELETE FROM outbox", insert, "COMMIT",
            "UPDATE outbox SET type = 'B'", "BEGIN", "DELETE FROM outbox",
            "INSERT INTO outbox VALUES ('e1', 'Order', '1', 'A', NULL)", "COMMIT", "TRUNCATE outbox"});
  connector.catch_up();
  EXPECT_THAT(values(connector.messages()), ElementsAre("2", "1", "null"));
  EXPECT_THAT(connector.log(), HasSubstr("sends nothing"));
}

TEST(Outbox, PassesABlobByteForByte) {
  Shop shop(shared_mysql());
  Connector connector(
      {.source = shop.server().url(),
       .rules = outbox_in(shop, "LONGBLOB") + "topic = '" + shop.topic() + "'\nkey = '{aggregateid | int64}'",
       .sink = shared_kafka().url()});
  connector.catch_up();
  shop.sql("INSERT INTO outbox VALUES ('e1', 'Order', '258', 'A', x'00FF7B')");
  connector.catch_up();
  const Messages messages = shared_kafka().wait_for(shop.topic(), 1);
  EXPECT_THAT(values(messages), ElementsAre(std::string("\0\xff{", 3)));
  EXPECT_THAT(keys(messages), ElementsAre(std::string("\0\0\0\0\0\0\1\2", 8)));
}

TEST(Outbox, ARowThatCannotBeSentStopsTheStreamOrBecomesADeadLetter) {
  Shop shop(shared_gtid_mysql());
  const std::string prefix = shop.database() + '.';
  Connector connector({.source = shop.server().url(),
                       .rules = outbox_in(shop),
                       .sink = shared_kafka().url(),
                       .sink_keys = fmt::format("topic_prefix = '{}'\n", prefix)});
  connector.catch_up();
  shop.sql(
      "INSERT INTO outbox VALUES ('e1', 'Order Line', '1', 'X', '\"secret\"'), ('e2', NULL, '1', 'X', '{}'), "
      "('e3', REPEAT('a', 255), '1', 'X', '{}'), ('e4', 'Order', '1', 'X', JSON_QUOTE(REPEAT('x', 2000000))), "
      "('e5', 'Order', '1', 'OrderCreated', '{}')");
  expect_fault(connector.run(), {R"(id="e1")", "dead_letter", "skip"});

  connector.config.sink_keys += "dead_letter = 'dead'\n";
  connector.catch_up();
  const Messages dead = shared_kafka().wait_for(prefix + "dead", 4);
  ASSERT_THAT(values_at(dead, "/key/id"), ElementsAre(R"("e1")", R"("e2")", R"("e3")", R"("e4")"));
  EXPECT_THAT(values_at(dead, "/reason"),
              ElementsAre(HasSubstr("legal"), HasSubstr("NULL"), HasSubstr("legal"), HasSubstr("bytes")));
  EXPECT_THAT(*dead[0].value, Not(HasSubstr("secret")));
  EXPECT_THAT(headers(shared_kafka().read(prefix + "outbox.event.Order"), "id"), ElementsAre("e5"));
}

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

TEST(Conversions, GiveWhatAListenerExpects) {
  Shop shop(shared_gtid_mysql());
  shop.sql(
      "CREATE TABLE t (id INT PRIMARY KEY, dt DATETIME(3), ts TIMESTAMP NULL, price DECIMAL(6,2), flag TINYINT, "
      "doc TEXT, uid BINARY(16), digits VARCHAR(9))");
  const std::string rule = event_on(shop.database() + ".t", R"(
fields.instant = 'dt | instant'
fields.ms = 'dt | epoch_ms'
fields.pattern = 'dt | %Y-%m-%d %H:%M:%S'
fields.local = 'ts | local'
fields.shown = 'ts | %H:%M %Ez'
fields.price = 'price | number'
fields.id = 'id | text'
fields.flag = 'flag | Bool'
fields.doc = 'doc | json'
fields.uid = 'uid | uuid'
fields.digits = 'digits | number')");
  const Messages messages = messages_of(
      shop, rule,
      {"INSERT INTO t VALUES (1, '2025-07-01 12:00:00.250', '2025-01-01 23:30:00', 19.90, 2, '{ \"a\":\\n\"b c\" }', "
       "x'0123456789abcdef0123456789abcdef', '007')",
       // Berlin skips this hour.
       "INSERT INTO t (id, dt, ts, flag) VALUES (2, '2025-03-30 02:30:00', 0, 0)"},
      "time_zone = 'Europe/Berlin'\n");
  EXPECT_THAT(
      values(messages),
      ElementsAre(
          R"({"instant":"2025-07-01T10:00:00.250Z","ms":1751364000250,"pattern":"2025-07-01 12:00:00",)"
          R"("local":"2025-01-02T00:30:00","shown":"00:30 +01:00","price":19.90,"id":"1","flag":true,)"
          R"("doc":{"a":"b c"},"uid":"01234567-89ab-cdef-0123-456789abcdef","digits":7})",
          R"({"instant":"2025-03-30T01:30:00.000Z","ms":1743298200000,"pattern":"2025-03-30 02:30:00",)"
          R"("local":null,"shown":null,"price":null,"id":"2","flag":false,"doc":null,"uid":null,"digits":null})"));

  Connector connector({.source = shop.server().url(), .rules = rule});
  expect_error(connector.run(), 2, {"config.toml:", "time_zone"});
  connector.config.source_keys = "time_zone = '+08:00'\n";
  connector.catch_up();
  shop.sql(
      {"INSERT INTO t (id, dt) VALUES (3, '1970-01-01 08:00:01')", "INSERT INTO t (id, doc) VALUES (4, '{secret')"});
  expect_fault(connector.run(), {"id=4", "doc cannot be converted"});
  EXPECT_THAT(values_at(connector.messages(), "/ms"), ElementsAre("1000"));
}

}  // namespace
