// What `trace` says of one row.

#include <nlohmann/json.hpp>

#include "tests/server/connector/common.h"
#include "tests/server/sinks/outlet.h"

namespace {

using namespace support;
using nlohmann::json;

std::vector<json> trace(Connector& connector, const std::string& table, const std::string& key,
                        const std::string& from) {
  const Outcome outcome = connector.command("trace", {"--table", table, "--key", key, "--from", from, "--json"});
  EXPECT_EQ(outcome.exit_code, 0) << outcome.log;
  EXPECT_THAT(outcome.out + outcome.log, Not(HasSubstr("secret")));
  std::vector<json> lines;
  for (const std::string& line : lines_of(outcome.out)) lines.push_back(json::parse(line));
  return lines;
}

// "insert E published", with the reason of a filtered one.
Strings briefly(const std::vector<json>& lines) {
  Strings told;
  for (const json& line : lines) {
    told.push_back(fmt::format("{} {} {}", line["op"].is_null() ? "?" : line.value("op", ""), line.value("rule", ""),
                               line.value("outcome", "")));
    if (line["outcome"] == "filtered") told.back() += ": " + line.value("reason", "");
  }
  return told;
}

FOR_EACH_KIND_OF_LOG(Trace);

TEST_P(Trace, TellsEachOutcome) {
  Shop shop(shared());
  shop.sql("ALTER TABLE orders ADD doc TEXT");
  const std::string from = end_of_log(shop.server());
  const auto rules = [&](const char* fields) {
    return event_on(shop.orders(),
                    fmt::format("on = ['insert', 'update']\nwhen = 'total > 10'\nfields = {{ {} }}", fields));
  };
  const auto set = [&](const char* values) { shop.sql(fmt::format("UPDATE orders SET {} WHERE id = 42", values)); };
  const auto again = [&](const char* values) { set("total = 0"), set(values); };
  Connector connector(
      {.source = shop.server().url(), .rules = rules("id = 'id'"), .sink_keys = "dead_letter = 'dead'"});
  shop.sql("INSERT INTO orders VALUES (42, 'secret', 20, '{}'), (43, 'new', 20, '{}')");
  EXPECT_THAT(briefly(trace(connector, shop.orders(), "42", from)), ElementsAre("insert E unknown"));
  connector.catch_up();
  again("total = 20");
  connector.catch_up();
  connector.config.rules = rules("doc = 'doc | json'");
  again("total = 30");
  set("total = 31");
  again("total = 40, doc = 'secret'");
  connector.catch_up();
  set("total = 0, doc = '{}'");
  connector.catch_up();
  set("total = 50");
  eventually("a skip of the update",
             [&] { return occurrences(connector.command("offset", {"skip"}).out, shop.orders()) > 0; });
  shop.sql({"BEGIN", "UPDATE orders SET total = 0", "UPDATE orders SET total = 1", "COMMIT"});
  set("total = 60");
  shop.sql("DELETE FROM orders");

  const std::vector<json> lines = trace(connector, shop.orders(), R"({"id":42})", from);
  const std::string small = "update E filtered: `total > 10` does not hold";
  ASSERT_THAT(briefly(lines),
              ElementsAre("insert E before-start", "update E unknown", "update E unknown", small, "update E published",
                          "update E filtered: `total > 10` held before too", small, "update E dead-letter", small,
                          "update E skipped", small, HasSubstr("update E filtered: an event sees only"),
                          "update E pending", "delete E filtered: `on` does not have this kind of change"));
  connector.catch_up();
  const Messages sent = connector.messages();
  ASSERT_EQ(sent.size(), 4);
  for (const auto& [line, message] : {std::pair(4, 1), {7, 2}, {12, 3}}) {
    EXPECT_EQ(lines[line]["id"], sent[message].headers.at("id"));
    EXPECT_EQ(lines[line]["position"], sent[message].headers.at("position"));
  }
  EXPECT_THAT(connector.command("trace", {"--table", shop.orders(), "--key", "42", "--from", from}).out,
              HasSubstr("update  E  published  " + sent[3].headers.at("id") + '\n'));
}

TEST(TraceOfOddLogs, KnowsKeysOfEachKindAndSaysWhatItCannotRead) {
  Shop shop(shared_mysql());
  shop.sql({"CREATE TABLE part_0 (id BINARY(16), code VARCHAR(9), n INT, PRIMARY KEY (id, code))",
            "CREATE TABLE part_1 LIKE part_0"});
  const std::string from = shop.server().file_position();
  const std::string uuid = "0190a1b2-c3d4-7e5f-8a6b-7c8d9e0f1a2b";
  const std::string tables = shop.database() + ".part_#";
  Connector connector({.source = shop.server().url(), .rules = changes_of(tables, "name = 'copy'")});
  connector.catch_up();
  shop.sql({fmt::format("INSERT INTO part_1 VALUES (UUID_TO_BIN('{0}'), 'Ab', 1), (UUID_TO_BIN('{0}'), 'c', 1)", uuid),
            "ALTER TABLE part_1 RENAME COLUMN n TO m", "UPDATE part_1 SET code = 'd' WHERE code = 'ab'"});
  connector.catch_up();
  const Strings ids = headers(connector.messages(), "id");
  for (const std::string& key : {uuid + ":aB", std::string(R"({"id":"AZChssPUfl+Ka3yNng8aKw==","code":"Ab"})")}) {
    const std::vector<json> lines = trace(connector, tables, key, from);
    ASSERT_THAT(briefly(lines), ElementsAre("insert copy published", "update copy published"));
    EXPECT_THAT((Strings{lines[0]["id"], lines[1]["id"]}), ElementsAre(ids.at(0), ids.at(2)));
  }
  EXPECT_EQ(trace(connector, tables, uuid + ":d", from).at(0)["id"], ids.at(4));
  expect_error(connector.command("trace", {"--table", tables, "--key", "7"}), 2, {"id and code", "id:code"});
  expect_error(connector.command("trace", {"--table", shop.orders(), "--key", "7"}), 2, {"no rule sends"});
}

TEST(TraceOfOddLogs, GoesOnPastATransactionThatHasNoRows) {
  MySql server;
  Shop shop(server);
  Connector connector(orders_to_file(shop));
  connector.catch_up();
  shop.sql({"SET binlog_format = STATEMENT", "INSERT INTO orders (id) VALUES (1)", "SET binlog_format = ROW"});
  ASSERT_EQ(connector.command("offset", {"skip"}).exit_code, 0);
  shop.place(2);
  const std::string before = connector.offset();
  EXPECT_THAT(briefly(trace(connector, shop.orders(), "2", "earliest")),
              ElementsAre("? OrderCreated skipped", "insert OrderCreated pending"));
  EXPECT_EQ(connector.offset(), before);
}

using TraceOnEachSink = testing::TestWithParam<SinkKind>;
INSTANTIATE_TEST_SUITE_P(, TraceOnEachSink, testing::Values(SinkKind::kafka_exactly_once, SinkKind::rabbitmq),
                         sink_name);

TEST_P(TraceOnEachSink, TellsOfARefusalAndFindsMessagesOnKafkaBesideTwoInstances) {
  const bool is_kafka = GetParam() != SinkKind::rabbitmq;
  Shop shop(shared_gtid_mysql());
  shop.sql("ALTER TABLE orders ADD note LONGTEXT");
  Outlet outlet(GetParam());
  Outlet dead(GetParam());
  if (is_kafka) shared_kafka().grow_topic(outlet.topic(), 3);
  Config config =
      outlet.config(shop, outlet.event(shop, "E", "orders", "fields = { id = 'id' }\nheaders = { note = '{note}' }"));
  config.sink_keys = fmt::format("dead_letter = '{}'", dead.topic());
  Connector active(config);
  Connector standby(config);
  const std::string from = shop.server().gtid_position();
  active.start();
  standby.launch();
  shop.place_each(1, 9);
  shop.sql(fmt::format("INSERT INTO orders (id, note) VALUES (10, REPEAT('secret', {}))", Outlet::kOversizedBytes / 6));
  const Message letter = dead.read(1).at(0);
  eventually("the checkpoint", [&] { return trace(standby, shop.orders(), "10", from).at(0)["outcome"] != "pending"; });

  const json refused = trace(standby, shop.orders(), "10", from).at(0);
  EXPECT_EQ(refused["outcome"], "dead-letter");
  EXPECT_EQ(refused["id"], letter.headers.at("id"));
  const Messages all = outlet.read(9);
  const Message sent = only(all, [](const Message& message) { return message.key == "7"; }).at(0);
  const json line = trace(standby, shop.orders(), "7", from).at(0);
  EXPECT_EQ(line["outcome"], "published");
  EXPECT_EQ(line["id"], sent.headers.at("id"));
  ASSERT_EQ(line.contains("offset"), is_kafka);
  if (!is_kafka) return;
  EXPECT_EQ(refused["topic"], dead.topic());
  EXPECT_EQ(line["partition"], sent.partition);
  // The markers of transactions take offsets too.
  const Messages beside = only(all, [&](const Message& message) { return message.partition == sent.partition; });
  const auto place = std::ranges::find(beside, sent) - beside.begin();
  EXPECT_THAT(line["offset"].get<int64_t>(), testing::AllOf(testing::Ge(place), testing::Le(2 * place)));
}

}  // namespace
