// Rows that cannot be sent.

#include <nlohmann/json.hpp>
#include <span>

#include "tests/server/connector/common.h"
#include "tests/server/sinks/outlet.h"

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
  EXPECT_THAT(headers(shared_kafka().wait_for(prefix + "outbox.event.Order", 1), "id"), ElementsAre("e5"));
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

// Runs the letter's `replay` or `backfill` in a shell, as an operator would paste it.
void recover(const Message& letter, const char* way) {
  const std::string command = nlohmann::json::parse(letter.value.value()).at(way);
  ASSERT_THAT(command, testing::StartsWith("aftercommit "));
  run_tool({"sh", "-c", aftercommit({}).front() + command.substr(command.find(' '))});
}

FOR_EACH_KIND_OF_LOG(DeadLetterCommands);

TEST_P(DeadLetterCommands, SendThatRowAloneOnceTheRuleOrTheRowIsRight) {
  Shop shop(shared());
  shop.sql("CREATE TABLE `odd's` (id BINARY(2), code VARCHAR(20), day DATE, doc TEXT, PRIMARY KEY (id, code, day))");
  Outlet outlet(SinkKind::rabbitmq);
  Outlet dead(SinkKind::rabbitmq);
  const auto rules = [&](const char* field) {
    return fmt::format("[[event]]\ntype = 'Odd one'\ntable = \"{}.odd's\"\ntopic = '{}'\nfields = {{ doc = '{}' }}\n",
                       shop.database(), outlet.topic(), field) +
           outlet.event(shop, "Other", "orders", "fields = '*'");
  };
  Connector connector(outlet.config(shop, rules("doc | json")));
  connector.config.sink_keys = fmt::format("dead_letter = '{}'", dead.topic());
  connector.start();
  shop.sql({"BEGIN", "INSERT INTO orders (id) VALUES (1)",
            R"(INSERT INTO `odd's` VALUES (0xFF00, 'a', '2025-01-02', '1'), (0xFF00, 'b', '2025-01-02', 'two'),
               (0xFF00, '$(it''s) \\ `x`', '2025-01-02', 'three'), (0xFF00, 'd', '2025-01-02', '4'))",
            "COMMIT", "INSERT INTO `odd's` VALUES (1, 'e', '2025-01-02', '5'), (1, 'f', '2025-01-02', '6')"});
  const Messages letters = dead.read(2);
  ASSERT_EQ(outlet.read(5).size(), 5);

  shop.sql("UPDATE `odd's` SET doc = '3' WHERE doc = 'three'");
  recover(letters.at(1), "backfill");
  outlet.read(6);
  connector.config.rules = rules("doc");
  connector.write_config();
  recover(letters.at(0), "replay");
  const Strings bodies = values(outlet.read(7));
  EXPECT_THAT(std::span(bodies).subspan(5), ElementsAre(R"({"doc":3})", R"({"doc":"two"})"));
}

TEST(DeadLetters, OfChangesAreRecoveredOnceTheLimitIsRaised) {
  Shop shop(shared_gtid_mysql());
  shop.sql("ALTER TABLE orders ADD note LONGTEXT");
  Outlet outlet(SinkKind::kafka_exactly_once);
  Outlet dead(SinkKind::kafka_exactly_once);
  Connector connector(outlet.config(shop, changes_of(shop.orders(), fmt::format("topic = '{}'", outlet.topic()))));
  connector.config.sink_keys = fmt::format("dead_letter = '{}'", dead.topic());
  connector.catch_up();
  shop.sql({fmt::format("INSERT INTO orders (id, note) VALUES (1, REPEAT('x', {})), (2, '')", Outlet::kOversizedBytes),
            "UPDATE orders SET note = 'short' WHERE id = 1", "UPDATE orders SET total = 1"});
  connector.catch_up();
  shared_kafka().configure_topic(outlet.topic(), "max.message.bytes", "1000000");
  recover(dead.read(2).at(0), "replay");
  const Messages sent = shared_kafka().wait_for(outlet.topic(), 6);
  EXPECT_THAT(values_at(sent, "/after/id"), ElementsAre("2", "1", "2", "1", "1", "1"));
  EXPECT_EQ(sent.back().at("/after"), sent.at(1).at("/after"));
}

TEST(DeadLetters, TakeAnUnroutableMessageAfterAWaitAndItsRowIsNotMarked) {
  Shop shop(shared_mysql());
  shop.sql({"ALTER TABLE orders ADD route VARCHAR(99)", "GRANT UPDATE ON " + shop.orders() + " TO cdc"});
  Outlet outlet(SinkKind::rabbitmq);
  Outlet dead(SinkKind::rabbitmq);
  const std::string late = unique_name("late");
  Connector connector(
      outlet.config(shop, fmt::format("[[event]]\ntype = 'E'\ntable = '{}'\ntopic = '{{route}}'\nkey = 'k'\n"
                                      "fields = {{ id = 'id' }}\nmark_sent = {{ set = {{ status = 'sent' }} }}",
                                      shop.orders())));
  connector.config.sink_keys = fmt::format("dead_letter = '{}'\nunroutable_after = '2s'", dead.topic());
  connector.start();
  const auto place = [&](std::string_view rows) {
    shop.sql("INSERT INTO orders (id, route) VALUES " + fmt::format(fmt::runtime(rows), outlet.topic(), late));
  };
  place("(1, '{0}'), (2, '{1}'), (3, '{0}'), (4, '{1}'), (5, '{0}')");
  const Messages letters = dead.read(2);
  EXPECT_THAT(values_at(letters, "/key/id"), ElementsAre("2", "4"));
  EXPECT_THAT(values_at(letters, "/reason"), testing::Each(HasSubstr("is unroutable")));
  EXPECT_THAT(connector.log(), HasSubstr("waiting for a queue to be bound"));

  shared_rabbitmq().bind(outlet.topic(), "amq.topic", late);
  place("(6, '{1}')");
  const auto marked = [&] {
    return shop.value("SELECT GROUP_CONCAT(id ORDER BY id) FROM orders WHERE status = 'sent'");
  };
  eventually("the last mark", [&] { return marked().ends_with('6'); });
  EXPECT_EQ(marked(), "1,3,5,6");
  recover(letters.at(1), "replay");
  EXPECT_THAT(values_at(outlet.read(5), "/id"), ElementsAre("1", "3", "5", "6", "4"));
  EXPECT_EQ(occurrences(connector.log(), "streaming from"), 1);
}

}  // namespace
