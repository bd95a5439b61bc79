// Rows that cannot be sent.

#include "tests/server/connector/common.h"

namespace {

using namespace support;

TEST(DeadLetters, ARowThatCannotBeSentStopsTheStreamOrBecomesADeadLetter) {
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

Config with_dead_letters_to_kafka(const Shop& shop, const std::string& rules) {
  return {.source = shop.server().url(),
          .rules = rules,
          .sink = shared_kafka().url(),
          .sink_keys = fmt::format("topic_prefix = '{}.'\ndead_letter = 'dead'\n", shop.database())};
}

TEST(DeadLetters, ARefusalSparesAnotherTablesMessageWithThatIdAndRestartsNothing) {
  Shop shop(shared_gtid_mysql());
  outbox_in(shop);
  shop.sql({"RENAME TABLE outbox TO outbox_0", "CREATE TABLE outbox_1 LIKE outbox_0"});
  Connector connector(
      with_dead_letters_to_kafka(shop, fmt::format("[[outbox]]\ntable = '{}.outbox_*'\ntopic = 'e'", shop.database())));
  connector.catch_up();
  shop.sql({"BEGIN", "INSERT INTO outbox_1 VALUES ('1', 'Order', '1', 'A', '1')",
            "INSERT INTO outbox_0 VALUES ('1', 'Order', '1', 'A', JSON_QUOTE(REPEAT('x', 2000000)))",
            "INSERT INTO outbox_0 VALUES ('2', 'Order', '1', 'A', '2')", "COMMIT", "DELETE FROM outbox_1",
            "INSERT INTO outbox_1 VALUES ('1', 'Order', '1', 'A', '3')"});
  connector.catch_up();
  EXPECT_EQ(occurrences(connector.log(), "streaming from"), 1) << "a refusal restarted the stream";
  EXPECT_THAT(values_at(shared_kafka().wait_for(shop.database() + ".dead", 1), "/table"),
              ElementsAre(HasSubstr(".outbox_0")));
  EXPECT_THAT(values(shared_kafka().wait_for(shop.database() + ".e", 1)), ElementsAre("1", "2", "3"));
}

TEST(DeadLetters, ARefusedRowIsResentOnceItIsShorter) {
  Shop shop(shared_gtid_mysql());
  shop.sql({"ALTER TABLE orders ADD note LONGTEXT", "GRANT UPDATE ON " + shop.orders() + " TO cdc"});
  Connector connector(with_dead_letters_to_kafka(shop, event_on(shop.orders(), R"(fields = { note = 'note' }
mark_sent = { from = { status = ['new', 'due'] }, set = { status = 'sent' } }
resend = { where = "status = 'due'", every = '50ms' })")));
  connector.start();
  shop.sql("INSERT INTO orders (id, note) VALUES (1, REPEAT('x', 2000000))");
  shared_kafka().wait_for(shop.database() + ".dead", 1);
  EXPECT_EQ(shop.value("SELECT status FROM orders"), "new");

  shop.sql("UPDATE orders SET note = 'short', status = 'due'");
  const auto dead = [&] { return shared_kafka().read(shop.database() + ".dead").size(); };
  connector.process().wait_until("the resend",
                                 [&] { return shop.value("SELECT status FROM orders") == "sent" || dead() > 1; });
  connector.stop();
  ASSERT_EQ(dead(), 1) << "the shortened row was refused too";
  EXPECT_THAT(values(shared_kafka().wait_for(shop.database() + ".e", 1)), ElementsAre(R"({"note":"short"})"));
  EXPECT_EQ(occurrences(connector.log(), "streaming from"), 1) << "a refusal restarted the stream";
}

// No transaction holds such a row, so a skip would lose an unrelated one.
TEST(DeadLetters, ABadRowOfASnapshotOrAResendDoesNotAdviseASkip) {
  for (const std::string reader : {"snapshot = true", "resend = { where = 'TRUE' }"}) {
    SCOPED_TRACE(reader);
    Shop shop(shared_mysql());
    shop.sql({"INSERT INTO orders (id, status) VALUES (1, '{}'), (2, 'bad'), (3, '{}')",
              "GRANT UPDATE ON " + shop.orders() + " TO cdc"});
    const std::string rule = event_on(shop.orders(), "fields = { doc = 'status | json' }\n" + reader);
    const Outcome stopped = Connector({.source = shop.server().url(), .rules = rule}).run({"--to", "now"});
    expect_fault(stopped, {"id=2", "dead_letter"});
    EXPECT_THAT(stopped.log, Not(testing::ContainsRegex("offset[^\n]* skip")));

    Connector connector({.source = shop.server().url(), .rules = rule, .sink_keys = "dead_letter = 'dead'"});
    connector.catch_up();
    Strings sent;
    for (const Message& message : connector.messages()) sent.push_back(message.topic + ' ' + message.key);
    expect_each_once(sent, {"e 1", R"(dead {"id":2})", "e 3"});
  }
}

TEST(DeadLetters, ASnapshotsRowThatTheSinkRefusesDoesNotAdviseASkip) {
  Shop shop(shared_gtid_mysql());
  shop.sql({"ALTER TABLE orders ADD note LONGTEXT",
            "INSERT INTO orders (id, note) VALUES (1, 'a'), (2, REPEAT('x', 2000000)), (3, 'c')"});
  const Config config = with_dead_letters_to_kafka(shop, event_on(shop.orders(), "fields = '*'\nsnapshot = true"));
  Connector connector(config);
  connector.config.sink_keys = fmt::format("topic_prefix = '{}.'\n", shop.database());
  const Outcome stopped = connector.run({"--to", "now"});
  expect_fault(stopped, {"too large"});
  EXPECT_THAT(stopped.log, Not(testing::ContainsRegex("offset[^\n]* skip")));

  connector.config = config;
  connector.catch_up();
  EXPECT_THAT(values_at(shared_kafka().wait_for(shop.database() + ".dead", 1), "/key/id"), ElementsAre("2"));
  EXPECT_THAT(keys(shared_kafka().wait_for(shop.database() + ".e", 2)), ElementsAre("1", "3"));
}

}  // namespace
