// Scans that an operator asks for.

#include <atomic>
#include <future>
#include <nlohmann/json.hpp>
#include <thread>

#include "tests/server/connector/common.h"
#include "tests/server/sinks/outlet.h"

namespace {

using namespace support;
using nlohmann::json;

// Runs `backfill`, which must succeed. For a new request, returns its id.
std::string ask(Connector& connector, const Strings& arguments) {
  const Outcome outcome = connector.command("backfill", arguments);
  if (outcome.exit_code != 0) throw std::runtime_error(outcome.log);
  return outcome.out.substr(std::string_view("backfill ").size(), 12);
}

// "requested", or "failed: why".
Strings states(Connector& connector) {
  Strings told;
  const json status = json::parse(connector.command("status", {"--json"}).out);
  for (const json& each : status.at("backfills"))
    told.push_back(each.value("state", "") + (each["reason"].is_null() ? "" : ": " + each.value("reason", "")));
  return told;
}

using BackfillOnEachSink = testing::TestWithParam<SinkKind>;
INSTANTIATE_TEST_SUITE_P(, BackfillOnEachSink,
                         testing::Values(SinkKind::kafka_exactly_once, SinkKind::rabbitmq, SinkKind::file), sink_name);

TEST_P(BackfillOnEachSink, LeavesTheCopyExactUnderWritesAKillAndATakeover) {
  constexpr int kRows = 3000;
  Shop shop(shared_gtid_mysql());
  shop.place_together(1, kRows);
  Outlet outlet(GetParam());
  const Config config =
      outlet.config(shop, changes_of(shop.orders(), fmt::format("snapshot = false\ntopic = '{}'", outlet.topic())));
  Connector active(config);
  Connector standby(config);
  active.launch({}, {.environment = {"AFTERCOMMIT_INTERRUPT=kill:chunk-queued:2"}}).wait_for_log("streaming from");
  standby.launch().wait_for_log("standing by");

  std::atomic<bool> writes = true;
  auto writer = std::async(std::launch::async, [&, session = shop.server().session()]() mutable {
    for (int i = 1; writes; ++i) {
      const int id = i * 37 % kRows;
      session.execute(i % 5 == 0   ? fmt::format("DELETE FROM {} WHERE id = {}", shop.orders(), id)
                      : i % 5 == 1 ? fmt::format("UPDATE {} SET id = -{} WHERE id = {}", shop.orders(), i, id)
                                   : fmt::format("UPDATE {} SET total = total + 1 WHERE id = {}", shop.orders(), id));
      std::this_thread::sleep_for(20ms);  // paces the load
    }
  });
  const std::shared_ptr<void> at_end(nullptr, [&](void*) { writes = false; });
  const std::string id = ask(standby, {"--table", shop.orders()});
  EXPECT_EQ(active.process().wait().exit_code, 128 + SIGKILL);
  EXPECT_THAT(active.log(), Not(HasSubstr("scanned")));
  EXPECT_THAT(standby.command("backfill", {"--id", id, "--wait"}).out, HasSubstr("is done"));
  writes = false;
  writer.get();
  shop.place(kRows + 1);

  std::map<std::string, std::string> copy;
  eventually("the last order", [&] {
    copy.clear();
    for (const Message& message : outlet.read()) {
      const bool has_row = !message.value.value_or("").empty() && message.at("/after") != "null";
      has_row ? void(copy[message.key] = message.at("/after")) : void(copy.erase(message.key));
    }
    return copy.contains(fmt::format(R"({{"id":{}}})", kRows + 1));
  });
  Strings copied;
  Strings rows;
  for (const auto& [key, row] : copy) copied.push_back(row);
  for (const auto& row : shop.server().query("SELECT * FROM " + shop.orders()).rows)
    rows.push_back(fmt::format(R"({{"id":{},"status":"{}","total":"{}"}})", row[0], row[1], row[2]));
  expect_each_once(copied, rows);
  EXPECT_THAT(states(standby), ElementsAre("done"));

  // The request is spent, and a second one has ids of its own.
  standby.stop();
  const size_t sent = outlet.read().size();
  for (int round = 0; round < 2; ++round)
    ask(standby, {"--table", shop.orders(), "--where", fmt::format("id > {}", kRows)});
  EXPECT_THAT(states(standby), ElementsAre("done", "requested", "requested"));
  standby.catch_up();
  Messages all;
  within(kPatience, [&] { return (all = outlet.read()).size() >= sent + 2; });
  ASSERT_EQ(all.size(), sent + 2);
  EXPECT_NE(all[sent].headers.at("id"), all[sent + 1].headers.at("id"));
}

TEST(Backfill, OfAnEventSendsTheRowsThatAreAskedForAndCanBeCancelled) {
  Shop shop(shared_mysql());
  shop.place_together(1, 2000);
  shop.sql("UPDATE orders SET status = 'paid' WHERE id % 2 = 0");
  Connector connector(
      {.source = shop.server().url(),
       .rules = shop.order_created() + "when = { status = 'paid' }\nname = 'paid'\n" +
                event_on(shop.orders(), "on = 'update'\nchanged = 'total'\nfields = '*'\nexclude = 'status'") +
                changes_of(shop.orders(), fmt::format("snapshot = false\nexclude = '{}.total'", shop.orders()))});
  const Strings paid{"--table", shop.orders(), "--rule", "paid"};
  expect_fault(connector.command("backfill", paid), {"no offset", "start `aftercommit run` first"});
  connector.catch_up();
  const auto expect_refusal = [&](const Strings& arguments, const Strings& words) {
    expect_error(connector.command("backfill", arguments), 2, words);
  };
  expect_refusal({"--table", shop.orders(), "--rule", "payd"}, {"did you mean `paid`"});
  expect_refusal({"--table", shop.orders(), "--rule", "E"}, {"needs a change", "replay"});
  expect_refusal({"--table", shop.database() + ".nothing"}, {"sends no table", "--rule"});
  expect_refusal(paid + Strings{"--where", "1); DROP TABLE orders; --"}, {"--where"});
  expect_refusal(paid + Strings{"--where", "idd = 1"}, {"did you mean `id`"});
  expect_refusal({"--table", shop.orders(), "--where", "total > 5"}, {"hides `total`"});
  expect_refusal({"--id", "abc", "--cancel"}, {"no backfill abc"});

  const std::string unwanted = ask(connector, paid);
  ask(connector, {"--id", unwanted, "--cancel"});
  ask(connector, paid + Strings{"--where", "id <= 6 AND status <> 'it''s'"});
  // The expression follows a rename that comes between the request and the scan.
  shop.sql("ALTER TABLE orders RENAME COLUMN id TO number");
  connector.catch_up();
  EXPECT_THAT(keys(connector.messages()), ElementsAre("2", "4", "6"));
  EXPECT_THAT(states(connector), ElementsAre("cancelled", "done"));
  expect_fault(connector.command("backfill", {"--id", unwanted, "--wait"}), {"was cancelled"});

  const std::string halted = ask(connector, paid);
  connector.kill_at(Step::stored);
  const size_t sent = connector.messages().size();
  ASSERT_THAT(sent, testing::AllOf(testing::Gt(3), testing::Lt(1003)));
  ask(connector, {"--id", halted, "--cancel"});
  connector.catch_up();
  EXPECT_EQ(connector.messages().size(), sent);
  EXPECT_THAT(connector.command("status").out, testing::ContainsRegex("backfill +" + halted + " cancelled"));
}

TEST(Backfill, ForOneOfSeveralChangesRefusesTheTablesOfTheOthers) {
  Shop shop(shared_mysql());
  shop.sql("CREATE TABLE others (id INT PRIMARY KEY)");
  Connector connector({.source = shop.server().url(),
                       .rules = changes_of(shop.orders(), "snapshot = false") +
                                changes_of(shop.database() + ".others", "snapshot = false")});
  connector.catch_up();
  expect_error(connector.command("backfill", {"--table", shop.database() + ".o*", "--rule", shop.orders()}), 2,
               {".others, which another [[changes]] sends", "narrow --table"});
  ask(connector, {"--table", shop.database() + ".or*", "--rule", shop.orders()});
}

// Of 1 / 3 * 3, MySQL 8 makes 0.999999999, and MySQL 9 makes 0.9999.
TEST(Backfill, ByAQuotientPicksTheRowsOfMySql8OrIsRefused) {
  Shop shop(shared_mysql());
  shop.sql("INSERT INTO orders (id) VALUES (1), (2)");
  Connector connector(orders_to_file(shop));
  connector.start();
  const auto backfill = [&](const std::string& where) {
    return connector.command("backfill",
                             {"--rule", "OrderCreated", "--table", shop.orders(), "--where", where, "--wait"});
  };
  const Outcome divided = backfill("ROUND(id / 3 * 3, 4) = 1");
  if (is_mysql_9()) {
    EXPECT_EQ(shop.value("SELECT COUNT(*) FROM orders WHERE ROUND(id / 3 * 3, 4) = 1"), "0");
    expect_error(divided, 2, {"could pick other rows", "in place of `/`"});
    EXPECT_EQ(backfill("id * 3 = 3").exit_code, 0);
  } else {
    EXPECT_EQ(divided.exit_code, 0);
  }
  EXPECT_EQ(keys(connector.wait_for(1)), Strings{"1"});
}

TEST(Backfill, ThatCannotGoOnFailsAndSparesTheStream) {
  Shop shop(shared_gtid_mysql());
  shop.sql("INSERT INTO orders (id, status) VALUES (1, '1'), (2, 'bad')");
  const std::string rule = event_on(shop.orders(), "fields = { doc = 'status | json' }");
  Connector connector({.source = shop.server().url(), .rules = rule + shop.order_created()});
  connector.catch_up();
  ask(connector, {"--table", shop.orders(), "--rule", "OrderCreated"});
  connector.config.rules = rule;
  connector.start();
  expect_fault(connector.command("backfill", {"--table", shop.orders(), "--rule", "E", "--wait"}),
               {"has failed", "id=2"});
  shop.sql("INSERT INTO orders (id, status) VALUES (3, '3')");
  EXPECT_THAT(keys(connector.wait_for(1)), ElementsAre("3"));
  EXPECT_THAT(states(connector),
              ElementsAre("failed: the running config does not have its rule", HasSubstr("cannot send")));
}

TEST(Backfill, OfATwinShowsTheSameRuleBeforeAndAfterItIsTakenUp) {
  Shop shop(shared_mysql());
  shop.place(1);
  Connector connector({.source = shop.server().url(),
                       .rules = event_on(shop.orders(), "name = 'first'\nfields = '*'") +
                                event_on(shop.orders(), "name = 'second'\nfields = '*'\non = 'update'")});
  const auto shown = [&] {
    const json status = json::parse(connector.command("status", {"--json"}).out);
    const json& backfill = status.at("backfills").at(0);
    return backfill.value("state", "") + ": " + backfill.value("rule", "");
  };
  connector.catch_up();
  ask(connector, {"--table", shop.orders(), "--rule", "second"});
  EXPECT_EQ(shown(), "requested: event E e");
  connector.catch_up();
  EXPECT_EQ(shown(), "done: event E e");
}

TEST(Backfill, IsNotRunAgainForANameThatBeginsAnew) {
  Shop shop(shared_mysql());
  shop.place(1);
  Connector connector({.source = shop.server().url(), .rules = shop.order_created(), .sink = shared_kafka().url()});
  connector.catch_up();
  ask(connector, {"--table", shop.orders(), "--rule", "OrderCreated"});
  connector.catch_up();
  shared_kafka().delete_topic("aftercommit." + connector.config.name);
  ASSERT_EQ(connector.command("offset", {"set", "now"}).exit_code, 0);
  shop.place(2);
  connector.catch_up();
  EXPECT_THAT(keys(shared_kafka().wait_for(shop.topic(), 2)), ElementsAre("1", "2"));
}

}  // namespace
