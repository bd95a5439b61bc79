// Sending again.

#include "tests/server/connector/common.h"
#include "tests/support/port.h"

namespace {

using namespace support;

FOR_EACH_KIND_OF_LOG(ReplayOnEachLog);

Messages replay(Connector& connector, const Strings& flags) {
  const Outcome outcome = connector.command("replay", flags + Strings{"--sink", "stdout:"});
  EXPECT_EQ(outcome.exit_code, 0) << outcome.log;
  return parse_lines(outcome.out);
}

TEST_P(ReplayOnEachLog, GivesTheSameIdsByPositionTypeAndKeyAndChangesNothing) {
  Shop shop(shared());
  shop.sql("GRANT UPDATE ON " + shop.orders() + " TO cdc");
  Connector connector(orders_to_file(shop));
  connector.config.rules += fmt::format(
      "mark_sent = {{ from = {{ total = 0 }}, set = {{ total = 1 }} }}\n[[event]]\ntype = 'Updated'\n"
      "topic = 'u'\ntable = '{}'\non = 'update'\nfields = '*'\n",
      shop.orders());
  connector.catch_up();
  const std::string start = connector.offset();
  shop.place_each(1, 3);
  connector.catch_up();
  shop.sql("UPDATE orders SET total = 0 WHERE id = 2");
  connector.catch_up();
  const std::string offset = connector.offset();
  shop.place(4);

  Messages live = connector.messages();
  ASSERT_THAT(keys(live), ElementsAre("1", "2", "3", "2"));
  for (Message& message : live) message.headers["replay"] = "true";
  EXPECT_EQ(headers(replay(connector, {"--from", start}), "id"), headers(live, "id"));
  EXPECT_EQ(replay(connector, {"--from", live[1].headers.at("position"), "--to", live[2].headers.at("position")}),
            Messages{live[1]});
  EXPECT_EQ(replay(connector, {"--from", live[2].headers.at("committed_at"), "--only", "OrderCreated"}).at(0).key, "3");
  EXPECT_THAT(headers(replay(connector, {"--from", start, "--key", "2"}), "type"),
              ElementsAre("OrderCreated", "Updated"));
  EXPECT_THAT(keys(replay(connector, {"--from", start, "--only", "Updated"})), ElementsAre("2"));
  EXPECT_THAT(keys(replay(connector, {"--from", offset, "--to", "now"})), ElementsAre("4"));
  expect_error(connector.command("replay", {"--from", start, "--only", "OrderCraeted"}), 2, {"OrderCreated"});

  EXPECT_EQ(connector.offset(), offset);
  EXPECT_EQ(shop.value("SELECT GROUP_CONCAT(total ORDER BY id) FROM orders"), "1.00,0.00,1.00,0.00");
}

TEST(Replay, OfEventsRunsBesideTheLiveStream) {
  Shop shop(shared_gtid_mysql());
  Connector connector({.source = shop.server().url(), .rules = shop.order_created(), .sink = shared_kafka().url()});
  connector.start();
  shop.place_each(1, 2);
  const Messages first = shared_kafka().wait_for(shop.topic(), 2);
  EXPECT_EQ(connector.command("replay", {"--from", first[0].headers.at("position")}).exit_code, 0);
  shop.place(3);
  const Messages all = shared_kafka().wait_for(shop.topic(), 5);
  ASSERT_THAT(keys(all), ElementsAre("1", "2", "1", "2", "3"));
  EXPECT_EQ(all[2].headers.at("id"), all[0].headers.at("id"));
  EXPECT_EQ(occurrences(connector.log(), "streaming from"), 1);
}

TEST(Replay, ToAnotherSinkWorksWhileTheLiveOneIsAway) {
  Shop shop(shared_mysql());
  const std::string start = shop.server().file_position();
  shop.place(1);
  Connector connector(orders_to_file(shop));
  connector.config.sink = fmt::format("amqp://127.0.0.1:{}", free_port());
  EXPECT_THAT(keys(replay(connector, {"--from", start, "--to", "now"})), ElementsAre("1"));
}

TEST(Replay, OfChangesIntoTheLiveSinkNeedsTheLeaseAndRunsToTheOffset) {
  Shop shop(shared_mysql());
  Connector connector({.source = shop.server().url(), .rules = shop.changes()});
  connector.start();
  const std::string start = connector.offset();
  shop.sql({"INSERT INTO orders (id) VALUES (1), (2)", "UPDATE orders SET status = 'paid'"});
  connector.wait_for(4);
  expect_fault(connector.command("replay", {"--from", start}), {"lease"});
  expect_error(connector.command("replay", {"--from", start, "--to", start}), 2, {"last word"});
  connector.stop();
  EXPECT_EQ(connector.command("replay", {"--from", start, "--key", "1"}).exit_code, 0);
  shop.place(3);
  connector.catch_up();
  EXPECT_THAT(values_at(connector.messages(), "/after/id"), ElementsAre("1", "2", "1", "2", "1", "1", "3"));
}

TEST(Replay, NamesColumnsAsTheyWereThoughTheirCreateIsPurged) {
  MySql server;
  Shop shop(server);
  server.purge_logs();
  Connector connector({.source = server.url(), .rules = shop.changes()});
  connector.catch_up();
  const std::string start = connector.offset();
  shop.sql({"INSERT INTO orders (id) VALUES (1)", "ALTER TABLE orders RENAME COLUMN status TO state, DROP total",
            "INSERT INTO orders (id) VALUES (2)"});
  connector.catch_up();
  EXPECT_THAT(values_at(replay(connector, {"--from", start}), "/after"),
              ElementsAre(R"({"id":1,"status":"new","total":"0.00"})", R"({"id":2,"state":"new"})"));
}

TEST(Replay, FindsATimeWithoutReadingEveryLogAndShowsItsProgress) {
  MySql server(kFullMetadata);
  Shop shop(server);
  shop.place_together(1, 100'000);
  server.sql("FLUSH BINARY LOGS");
  const std::string time = server.value("SELECT DATE_FORMAT(NOW() + INTERVAL 1 SECOND, '%Y-%m-%dT%TZ')");
  eventually("the next second", [&] { return server.value("SELECT DATE_FORMAT(NOW(), '%Y-%m-%dT%TZ')") >= time; });
  shop.place(0);
  Connector connector(orders_to_file(shop));
  const int64_t before = server_counter(server, "Bytes_sent");
  EXPECT_THAT(keys(replay(connector, {"--from", time})), ElementsAre("0"));
  EXPECT_LT(server_counter(server, "Bytes_sent") - before, 1'000'000);

  const std::string command =
      fmt::format("{} replay {} --from earliest --sink stdout: | (head -c 9000000 >/dev/null; sleep 60)",
                  aftercommit({})[0], connector.write_config());
  Process terminal({"script", "--quiet", "--flush", "--command", command, "/dev/null"});
  terminal.wait_until("the bar", [&] { return terminal.out().find("%  replaying") != std::string::npos; });
  terminal.stop();
}

TEST(Replay, KeepsNoMarksForTheRowsThatItPassesOver) {
  Shop shop(shared_gtid_mysql());
  shop.sql({"CREATE TABLE tasks (id VARCHAR(3000) CHARSET ascii PRIMARY KEY, status INT) ENGINE = BLACKHOLE",
            "GRANT UPDATE ON " + shop.database() + ".tasks TO cdc"});
  const std::string start = shop.server().gtid_position();
  // 30 MB of keys.
  for (int batch = 0; batch < 20; ++batch)
    fill(shop, "tasks", fmt::format("LPAD({} + i, 3000, 'x'), 0", batch * 500), 500);
  shop.sql("INSERT INTO tasks VALUES ('wanted', 0)");
  const auto peak_bytes = [&](const std::string& mark) {
    const Connector connector(
        {.source = shop.server().url(), .rules = event_on(shop.database() + ".tasks", "fields = {}\n" + mark)});
    Process process(aftercommit(
        {"replay", connector.write_config(), "--from", start, "--to", "now", "--key", "wanted", "--sink", "stdout:"}));
    EXPECT_THAT(keys(parse_lines(process.wait().out)), ElementsAre("wanted"));
    return process.peak_rss_bytes();
  };
  EXPECT_LT(peak_bytes("mark_sent = { from = { status = 0 }, set = { status = 1 } }"), peak_bytes("") + (12 << 20));
}

}  // namespace
