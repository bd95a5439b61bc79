// Another instance takes over, or another server does.

#include "tests/server/common.h"
#include "tests/support/load.h"
#include "tests/support/proxy.h"

namespace {

using namespace support;

TEST(Standby, TakesOverFromAFrozenInstanceWhichWakesAndDoesNoHarm) {
  Shop shop(shared_gtid_mysql());
  const Config config{.source = shop.server().url(), .rules = shop.order_created(), .sink = shared_kafka().url()};
  Connector first(config);
  Connector second(config);
  first.start();
  second.launch().wait_for_log("standing by");
  Load load(shop);
  load.wait_for_more(200);
  const auto takes_over = [](Connector& standby, size_t times) {
    standby.process().wait_until(
        "the takeover", [&] { return occurrences(standby.log(), "streaming from") == times; }, 15s);
  };

  first.process().signal(SIGSTOP);
  takes_over(second, 1);
  load.wait_for_more(100);
  first.process().signal(SIGCONT);
  first.wait_for_log("standing by");
  load.wait_for_more(100);
  second.kill();
  takes_over(first, 2);
  const int64_t last = load.finish();
  EXPECT_EQ(keys(shared_kafka().wait_for(shop.topic(), last)), numbers(1, last));
}

TEST(Standby, TakesOverAFile) {
  Shop shop(shared_mysql());
  Connector first(orders_to_file(shop));
  first.start();
  Process second(aftercommit({"run", first.write_config()}));
  second.wait_for_log("standing by");
  shop.place(1);
  first.kill();
  shop.place(2);
  second.wait_until("both orders", [&] { return first.messages().size() == 2; }, 15s);
  EXPECT_EQ(keys(first.messages()), numbers(1, 2));
}

struct Pair {
  explicit Pair(const Strings& flags) : a(flags), b(flags), proxy(a.port()) {
    b.sql({"FLUSH BINARY LOGS", "FLUSH BINARY LOGS"});
    b.replicate_from(a);
  }
  void switch_to_b() {
    proxy.retarget(b.port());
    proxy.cut();
  }

  MySql a;
  MySql b;
  Proxy proxy;
};

TEST(Failover, WithGtidsWaitsForTheNewServerAndGoesOnWithTheSameIds) {
  Pair servers(kGtids);
  Shop shop(servers.a);
  Connector connector({.source = mysql_url(servers.proxy.port()), .rules = shop.order_created()});
  connector.start();
  shop.place(1);
  servers.b.catch_up_with(servers.a);
  servers.b.sql("STOP REPLICA");
  shop.sql("ALTER TABLE orders ADD note TEXT FIRST");
  shop.place(2);
  const Messages before = connector.wait_for(2);

  servers.switch_to_b();
  connector.wait_for_log("to catch up: it lacks " + servers.a.value("SELECT @@server_uuid"));
  shop.place(3);
  servers.b.sql("START REPLICA");
  servers.b.catch_up_with(servers.a);
  servers.a.kill();
  servers.b.sql({"STOP REPLICA", "RESET REPLICA ALL", "INSERT INTO " + shop.orders() + " (id) VALUES (4)"});
  const Messages all = connector.wait_for(4);
  EXPECT_EQ(keys(all), numbers(1, 4));

  const Outcome again =
      connector.command("replay", {"--from", before[0].headers.at("position"), "--to", "now", "--sink", "stdout:"});
  EXPECT_EQ(headers(parse_lines(again.out), "id"), headers(all, "id"));
}

TEST(Failover, WithoutGtidsIsAStopThatOffsetSetEnds) {
  Pair servers({});
  Shop shop(servers.a);
  Connector connector({.source = mysql_url(servers.proxy.port()), .rules = shop.order_created()});
  connector.start();
  shop.place(1);
  connector.wait_for(1);
  servers.b.catch_up_with(servers.a);
  servers.switch_to_b();
  expect_fault(connector.process().wait(), {"another server", "server_uuid", "config.toml set"});

  EXPECT_THAT(connector.command("offset", {"set", "now"}).out, HasSubstr("cannot be compared"));
  connector.start();
  shop.place(2);
  EXPECT_EQ(keys(connector.wait_for(2)), numbers(1, 2));
}

TEST(Restart, TakesUpARuleForAnotherTable) {
  Shop shop(shared_mysql());
  Shop other(shared_mysql());
  Connector connector(orders_to_file(shop));
  connector.catch_up();
  shop.place(1);
  other.place(2);
  connector.config.rules += other.order_created();
  connector.catch_up();
  EXPECT_EQ(keys(connector.messages()), numbers(1, 2));
}

}  // namespace
