// The log that a checkpoint was taken in is restored, reset, cut short or added to.

#include <filesystem>

#include "tests/server/connector/common.h"
#include "tests/support/proxy.h"

namespace {

using namespace support;

FOR_EACH_KIND_OF_LOG(Continuity);

constexpr const char* kOther = "aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa";

// Runs the last `offset set` that a text advises.
Outcome follow_advice(Connector& connector, const std::string& text) {
  const std::string command = fmt::format("`aftercommit offset {} set ", connector.write_config());
  const size_t start = text.rfind(command) + command.size();
  Outcome outcome = connector.command("offset", {"set", text.substr(start, text.find('`', start) - start)});
  EXPECT_EQ(outcome.exit_code, 0) << outcome.log;
  return outcome;
}

void reset_log(MySql& server) {
  server.sql(server.value("SELECT @@version").starts_with("8.0") ? "RESET MASTER" : "RESET BINARY LOGS AND GTIDS");
}

TEST_P(Continuity, AResetIsNoticedHoweverFarTheLogHasGrown) {
  MySql server(flags());
  Shop shop(server);
  reset_log(server);
  Connector connector(orders_to_file(shop));
  connector.catch_up();
  shop.place_each(1, 2);
  connector.catch_up();
  // Its transactions have the GTIDs and the places of the old ones.
  reset_log(server);
  shop.place_each(3, 5);
  expect_fault(connector.run({"--to", "now"}), {"restore or a reset"});
  EXPECT_THAT(connector.command("check").out, HasSubstr("restore or a reset"));
  expect_fault(connector.command("offset", {"skip"}), {"restore or a reset"});
  follow_advice(connector, connector.log());
  connector.catch_up();
  EXPECT_EQ(keys(connector.messages()), numbers(1, 5));
}

TEST_P(Continuity, AResetUnderARunningStreamHoldsUntilTheOffsetIsSet) {
  MySql server(flags());
  Shop shop(server);
  Connector connector(orders_to_file(shop));
  connector.start();
  shop.place_each(1, 2);
  connector.wait_for(2);
  reset_log(server);
  shop.place(3);
  expect_fault(connector.process().wait(), {"restore or a reset"});

  // Nothing in the log shows it any more.
  shop.place_each(4, 40);
  server.purge_logs();
  connector.config.rules += "name = 'edited'\n";
  expect_fault(connector.run({"--to", "now"}), {"restore or a reset"});
  EXPECT_EQ(connector.command("offset", {"set", "earliest"}).exit_code, 0);
  shop.place(41);
  connector.catch_up();
  EXPECT_THAT(keys(connector.messages()), ElementsAre("1", "2", "41"));
}

TEST_P(Continuity, ACopyOfTheDataThatIsPutBackIsNoticed) {
  namespace fs = std::filesystem;
  MySql server(flags());
  Shop shop(server);
  const TempDir backup;
  server.stop();
  fs::copy(server.data_file(""), backup / "data", fs::copy_options::recursive);
  server.start();
  shop.reconnect();
  shop.place(1);
  // One has sent nothing, and knows only where it began.
  Connector idle(orders_to_file(shop));
  Connector connector(orders_to_file(shop));
  connector.catch_up();
  shop.place(2);
  connector.catch_up();
  idle.catch_up();

  server.stop();
  fs::remove_all(server.data_file(""));
  fs::copy(backup / "data", server.data_file(""), fs::copy_options::recursive);
  server.start();
  shop.reconnect();
  shop.place_each(11, 13);
  for (Connector* each : {&idle, &connector}) {
    expect_fault(each->run({"--to", "now"}), {"restore or a reset"});
    follow_advice(*each, each->log());
    each->catch_up();
  }
  EXPECT_EQ(keys(idle.messages()), numbers(11, 13));
  EXPECT_THAT(keys(connector.messages()), ElementsAre("2", "11", "12", "13"));
}

TEST(UnplannedFailover, NeedsOnlyTheTransactionsThatMadeMessages) {
  MySql primary(kGtids);
  MySql replica(kGtids);
  replica.replicate_from(primary);
  Proxy proxy(primary.port());
  Shop shop(primary);
  shop.sql("CREATE TABLE noise (id INT PRIMARY KEY)");
  Connector orders({.source = mysql_url(proxy.port()), .rules = shop.order_created()});
  Connector noise(
      {.source = mysql_url(proxy.port()), .rules = event_on(shop.database() + ".*", "fields = { id = 'id' }")});
  orders.catch_up();
  noise.start();
  shop.place(1);
  replica.catch_up_with(primary);
  replica.sql("STOP REPLICA");
  shop.sql({"INSERT INTO noise VALUES (100)", "UPDATE orders SET total = 1"});
  noise.wait_for(2);
  orders.catch_up();

  primary.kill();
  replica.sql({"RESET REPLICA ALL", "INSERT INTO " + shop.orders() + " (id) VALUES (2)"});
  proxy.retarget(replica.port());
  orders.catch_up();
  EXPECT_EQ(keys(orders.messages()), numbers(1, 2));

  noise.wait_for_log("to catch up: it lacks");
  noise.stop();
  replica.sql("INSERT INTO " + shop.orders() + " (id) VALUES (3)");
  EXPECT_THAT(follow_advice(noise, noise.log()).out, testing::AllOf(HasSubstr("given up:"), Not(HasSubstr("lost:"))));
  noise.catch_up();
  EXPECT_THAT(keys(noise.messages()), ElementsAre("1", "100", "2", "3"));
}

TEST(AddedGtids, AreHarmlessOnlyWhileTheLogIsUnbroken) {
  MySql server(kGtids);
  Shop shop(server);
  Connector connector(orders_to_file(shop));
  connector.catch_up();
  const std::string start = connector.offset();
  shop.place(1);
  server.sql(fmt::format("SET GLOBAL gtid_purged = '+{}:1-500'", kOther));
  shop.place(2);
  EXPECT_EQ(connector.command("check").exit_code, 0);
  connector.catch_up();
  EXPECT_EQ(keys(parse_lines(connector.command("replay", {"--from", start, "--sink", "stdout:"}).out)), numbers(1, 2));

  // Also if the files before the position are purged afterwards.
  server.sql(fmt::format("SET GLOBAL gtid_purged = '+{}:501-600'", kOther));
  server.stop();
  server.start();
  shop.reconnect();
  server.purge_logs();
  shop.place(3);
  connector.catch_up();

  server.sql(fmt::format("SET GLOBAL gtid_purged = '+{}:601-700'", kOther));
  shop.place(4);
  server.purge_logs();
  expect_fault(connector.run({"--to", "now"}), {"purged"});
  EXPECT_EQ(keys(connector.messages()), numbers(1, 3));
}

TEST(PositionHeader, StaysShortAndStartsAReplay) {
  MySql server(kGtids);
  Shop shop(server);
  Strings sets;
  for (int i = 0; i < 300; ++i) sets.push_back(fmt::format("{:08}{}:1-5", i, kOther + 8));
  server.sql(fmt::format("SET GLOBAL gtid_purged = '+{}'", fmt::join(sets, ",")));
  const Messages messages = messages_of(shop, shop.order_created(),
                                        {"INSERT INTO orders (id) VALUES (1)", "INSERT INTO orders (id) VALUES (2)",
                                         "INSERT INTO orders (id) VALUES (3)"});
  const Strings positions = headers(messages, "position");
  EXPECT_THAT(positions, testing::Each(testing::MatchesRegex("before:[-0-9a-f]{36}:[0-9]+")));

  Connector other(orders_to_file(shop));
  const Outcome replay =
      other.command("replay", {"--from", positions.at(1), "--to", positions.at(2), "--sink", "stdout:"});
  EXPECT_THAT(keys(parse_lines(replay.out)), ElementsAre("2")) << replay.log;
  server.purge_logs();
  expect_fault(other.command("replay", {"--from", positions.at(1)}), {"purged"});
}

TEST_P(Continuity, AForgottenBranchOfOtherTablesDoesNotNeedItsLog) {
  MySql server(flags());
  Shop shop(server);
  Shop other(server);
  Connector connector(orders_to_file(shop));
  connector.catch_up();
  const auto prepare = [&](std::string_view xid, int id) {
    binlog::Session session = server.session();
    for (const char* statement :
         {"XA START '{0}'", "INSERT INTO {1} (id) VALUES ({2})", "XA END '{0}'", "XA PREPARE '{0}'"})
      session.execute(fmt::format(fmt::runtime(statement), xid, other.orders(), id));
  };
  prepare("forgotten", 100);
  shop.place(1);
  connector.kill_at(Step::stored);
  server.sql("FLUSH BINARY LOGS");
  connector.catch_up();
  server.sql(fmt::format("PURGE BINARY LOGS TO '{}'", server.query("SHOW BINARY LOGS").rows.back().at(0)));
  shop.sql("XA COMMIT 'forgotten'");
  shop.place(2);
  prepare("wanted later", 3);
  connector.catch_up();

  connector.config.rules += other.order_created();
  shop.sql("XA COMMIT 'wanted later'");
  connector.catch_up();
  EXPECT_EQ(keys(connector.messages()), numbers(1, 3));
}

TEST(UnloggedWrites, HoldAfterTheSettingIsPutRight) {
  MySql server;
  Shop shop(server);
  Connector connector(orders_to_file(shop));
  connector.catch_up();
  server.stop();
  server.start({"--binlog-ignore-db=" + shop.database()});
  shop.reconnect();
  shop.place(1);
  expect_fault(connector.run(), {"binlog-ignore-db", "in no log"});
  server.stop();
  server.start();
  shop.reconnect();
  shop.place(2);
  expect_fault(connector.run({"--to", "now"}), {"binlog-ignore-db"});
  EXPECT_EQ(connector.command("offset", {"set", connector.offset()}).exit_code, 0);
  connector.catch_up();
  EXPECT_THAT(keys(connector.messages()), ElementsAre("2"));
}

}  // namespace
