// mark_sent and resend: after the acknowledgement, across crashes, and never over a consumer's word.

#include <random>
#include <thread>

#include "tests/server/connector/common.h"
#include "tests/support/load.h"
#include "tests/support/port.h"
#include "tests/support/proxy.h"

namespace {

using namespace support;

FOR_EACH_KIND_OF_LOG(Writeback);

Config marking(Shop& shop, const std::string& keys = kMarkSent) {
  shop.sql("GRANT UPDATE, DELETE ON " + shop.database() + ".* TO cdc");
  return {.source = shop.server().url(), .rules = shop.order_created() + keys};
}

std::string statuses(Shop& shop) { return shop.value("SELECT GROUP_CONCAT(status ORDER BY id) FROM orders"); }

TEST_P(Writeback, EverySentRowIsMarkedDespiteKills) {
  Shop shop(shared());
  Connector connector(marking(shop));
  connector.catch_up();
  Load load(shop);
  for (const Step step : {Step::gated, Step::written, Step::stored, Step::marked}) connector.kill_at(step, 2);
  std::mt19937 random(5);
  for (int round = 0; round < 10; ++round) {
    connector.start();
    std::this_thread::sleep_for(std::chrono::milliseconds(random() % 100));
    connector.kill();
  }
  const int64_t last = load.finish();
  connector.catch_up();
  EXPECT_EQ(keys(connector.messages()), numbers(1, last));
  EXPECT_EQ(shop.value("SELECT GROUP_CONCAT(DISTINCT status) FROM orders"), "sent");
}

TEST(Marks, WaitForALockedRowAloneOutlastACrashAndLeaveDoneAsItIs) {
  Shop shop(shared_mysql());
  Connector connector(marking(shop));
  connector.catch_up();
  shop.place_together(1, 3);
  binlog::Session consumer = shop.server().session();
  consumer.execute("BEGIN");
  consumer.execute("UPDATE " + shop.orders() + " SET status = 'DONE' WHERE id = 1");
  consumer.query("SELECT * FROM " + shop.orders() + " WHERE id = 2 FOR UPDATE");

  connector.start();
  shop.place(4);
  eventually("the free rows to be marked", [&] { return statuses(shop) == "new,new,sent,sent"; });
  connector.kill();
  consumer.execute("COMMIT");
  connector.catch_up();
  EXPECT_EQ(statuses(shop), "DONE,sent,sent,sent");
  EXPECT_EQ(keys(connector.messages()), numbers(1, 4));
}

TEST(Marks, OfRowsThatStayLockedCostThePrimaryLittle) {
  constexpr int64_t kLocked = 2000;
  MySql server;
  Shop shop(server);
  Connector connector(marking(shop));
  connector.catch_up();
  shop.place_together(1, kLocked + 1);
  binlog::Session consumer = server.session();
  consumer.execute("SET transaction_isolation = 'READ-COMMITTED'");
  consumer.execute("BEGIN");
  consumer.query(fmt::format("SELECT id FROM {} WHERE id <= {} FOR UPDATE", shop.orders(), kLocked));
  const auto marked = [&] { return std::stoll(shop.value("SELECT COUNT(*) FROM orders WHERE status = 'sent'")); };
  connector.launch().wait_until("the free row to be marked", [&] { return marked() == 1; });

  // A slow machine only lowers the rate.
  const auto began = std::chrono::steady_clock::now();
  const int64_t before = server_counter(server, "Questions");
  std::this_thread::sleep_for(2s);
  const int64_t statements = server_counter(server, "Questions") - before;
  EXPECT_LT(statements * 1s / (std::chrono::steady_clock::now() - began), 150) << "statements a second";

  consumer.execute("COMMIT");
  connector.process().wait_until("every mark", [&] { return marked() == kLocked + 1; });
}

TEST(Marks, WithoutFromChangeOnlyARowThatIsAsItWasSent) {
  Shop shop(shared_mysql());
  Connector connector(marking(shop, "mark_sent = { set = { status = \"it's sent\" } }"));
  connector.catch_up();
  shop.place_together(1, 2);
  shop.sql("UPDATE orders SET status = 'DONE' WHERE id = 1");
  EXPECT_EQ(connector.run({"--to", "now", "--dry-run"}).exit_code, 0);
  EXPECT_EQ(statuses(shop), "DONE,new");
  connector.catch_up();
  EXPECT_EQ(statuses(shop), "DONE,it's sent");
}

TEST(Marks, NeedTheirGrantAndAPossibleValue) {
  Shop shop(shared_mysql());
  Connector connector({.source = shop.server().url(), .rules = shop.order_created() + kMarkSent});
  expect_fault(connector.run(), {"GRANT SELECT, UPDATE ON `" + shop.database()});
  connector.config.rules = shop.order_created() + "mark_sent = { from = { total = 'x' }, set = { total = 1 } }";
  expect_error(connector.run(), 2, {"config.toml:", "can never be"});
  connector.config.rules = shop.order_created() + "resend = { where = 'stauts = 0' }";
  expect_fault(connector.run(), {"config.toml:", "stauts"});
}

TEST_P(Writeback, GoesToThePrimaryAndFiresNoEventOnTheWayBack) {
  MySql primary(flags());
  MySql replica(flags());
  replica.replicate_from(primary, 1s);
  Shop shop(primary);
  shop.place(1);
  Config config = marking(shop, kMarkSent + "resend = { where = \"status = 'new'\", every = '50ms' }\n");
  config.source = replica.url();
  config.rules +=
      fmt::format("[[event]]\ntype = 'Updated'\ntopic = 'u'\ntable = '{}'\non = 'update'\nfields = {{ s = 'status' }}",
                  shop.orders());
  replica.catch_up_with(primary);
  Connector connector(config);
  expect_fault(connector.run(), {"replica", "writer"});

  connector.config.source_keys = fmt::format("writer = '{}'\n", primary.url());
  connector.start();
  connector.wait_for(1);
  // It is due on the primary for a second before the stream has it, and is sent once all the same.
  shop.place(2);
  eventually("both marks", [&] { return statuses(shop) == "sent,sent"; });
  shop.sql("UPDATE orders SET status = 'paid' WHERE id = 2");
  EXPECT_THAT(values(connector.wait_for(3)), ElementsAre(R"({"orderId":1})", R"({"orderId":2})", R"({"s":"paid"})"));
}

TEST(Resends, TakeTurnsWhenARoundIsFull) {
  Shop shop(shared_gtid_mysql());
  shop.place_together(1, 200);
  shop.sql("UPDATE orders SET status = 'due' WHERE id % 40 = 0");
  Connector connector(
      marking(shop, "when = { status = 'due' }\nresend = [{ where = 'TRUE', max_rows = 2, every = '20ms' }]"));
  connector.catch_up();
  EXPECT_THAT(keys(connector.messages()), ElementsAre("40", "80"));
  connector.start();
  Strings sent = keys(connector.wait_for(9));
  sent.resize(9);
  EXPECT_THAT(sent, ElementsAre("40", "80", "40", "80", "120", "160", "200", "40", "80"));
}

TEST(Resends, GoOnWhileASentRowIsLockedAndLeaveThatRowOut) {
  Shop shop(shared_mysql());
  Connector connector(marking(shop, kMarkSent + "resend = { where = \"status = 'new'\", every = '20ms' }"));
  connector.catch_up();
  shop.place_together(1, 2);
  binlog::Session consumer = shop.server().session();
  consumer.execute("BEGIN");
  consumer.query("SELECT * FROM " + shop.orders() + " WHERE id = 1 FOR UPDATE");
  const auto wait_for_statuses = [&](const std::string& wanted) {
    connector.process().wait_until("the statuses " + wanted, [&] { return statuses(shop) == wanted; });
  };

  connector.start();
  wait_for_statuses("new,sent");
  for (int round = 0; round < 2; ++round) {
    shop.sql("UPDATE orders SET status = 'new' WHERE id = 2");
    wait_for_statuses("new,sent");
  }
  consumer.execute("COMMIT");
  wait_for_statuses("sent,sent");
  connector.stop();
  EXPECT_THAT(keys(connector.messages()), ElementsAre("1", "2", "2", "2"));
}

TEST(Resends, UseUpNoRetriesWhileTheBrokerIsAway) {
  Kafka kafka;
  Shop shop(shared_mysql());
  shop.sql("ALTER TABLE orders ADD tries INT");
  Config config = marking(shop,
                          "resend = { where = \"status = 'due'\", every = '20ms', count = 'tries', limit = 3, "
                          "give_up = { status = 'failed' } }");
  config.sink = kafka.url();
  Connector connector(config);
  connector.start();
  shop.place(1);
  kafka.wait_for(shop.topic(), 1);
  kafka.freeze();
  shop.sql("UPDATE orders SET status = 'due'");
  connector.wait_for_log("waiting for Kafka");
  EXPECT_EQ(shop.value("SELECT tries FROM orders"), "");
  kafka.thaw();
  eventually("it to give up", [&] { return statuses(shop) == "failed"; });
  EXPECT_EQ(shop.value("SELECT tries FROM orders"), "3");
  const Strings ids = headers(kafka.wait_for(shop.topic(), 4), "id");
  EXPECT_EQ(ids, Strings(4, ids.at(0)));
}

TEST(Marks, WaitForAWriterThatIsAwayWhileTheStreamGoesOn) {
  Shop shop(shared_mysql());
  Proxy proxy(free_port());
  Config config = marking(shop);
  config.source_keys = fmt::format("writer = '{}'\n", mysql_url(proxy.port()));
  Connector connector(config);
  connector.start();
  shop.place_each(1, 2);
  connector.wait_for(2);
  connector.wait_for_log("waiting for MySQL");
  proxy.retarget(shop.server().port());
  eventually("the marks", [&] { return statuses(shop) == "sent,sent"; });
}

}  // namespace
