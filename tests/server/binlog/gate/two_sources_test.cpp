// The gate on a source that is the replica of two primaries.

#include "tests/server/common.h"
#include "tests/support/port.h"
#include "tests/support/proxy.h"

namespace {

using namespace support;

void follow(MySql& replica, const char* channel, uint16_t port) {
  replica.sql({fmt::format("CHANGE REPLICATION SOURCE TO SOURCE_HOST = '127.0.0.1', SOURCE_PORT = {}, SOURCE_SSL = 1, "
                           "SOURCE_USER = 'root', SOURCE_CONNECT_RETRY = 3600, SOURCE_AUTO_POSITION = {} "
                           "FOR CHANNEL '{}'",
                           port, replica.value("SELECT @@gtid_mode = 'ON'"), channel),
               fmt::format("START REPLICA FOR CHANNEL '{}'", channel)});
}

void wait_for_orders(MySql& replica, const Shop& shop, int count) {
  eventually("the orders to be replicated", [&] {
    return replica.value(fmt::format("SELECT COUNT(*) FROM information_schema.tables WHERE table_schema = '{}'",
                                     shop.database())) != "0" &&
           replica.value("SELECT COUNT(*) FROM " + shop.orders()) == std::to_string(count);
  });
}

TEST(TwoSources, WithGtidsAReaderIsAwaitedOnlyForWhatCanReachIt) {
  MySql a(kGtids);
  MySql b(kGtids);
  MySql source(kGtids);
  MySql sibling(kGtids);
  Shop shop(a);
  Shop other(b);
  follow(source, "a", a.port());
  follow(source, "b", b.port());
  follow(sibling, "a", a.port());
  shop.place(1);
  other.place(2);
  wait_for_orders(source, shop, 1);
  wait_for_orders(source, other, 1);
  source.sql({"CREATE DATABASE local_only", "SET GLOBAL gtid_purged = '+aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa:1-500'"});

  Connector connector({.source = source.url(),
                       .rules = shop.order_created() + "snapshot = true\n" + other.order_created(),
                       .source_keys = fmt::format(R"(readers = ["{}", "{}", "{}"])", a.url(), b.url(), sibling.url())});
  connector.start();
  connector.wait_for(1);
  other.place(3);
  connector.wait_for(2);

  sibling.sql("STOP REPLICA");
  shop.place(4);
  connector.wait_for_log(sibling.label() + " to make messages readable");
  EXPECT_THAT(keys(connector.messages()), ElementsAre("1", "3"));
  sibling.sql("START REPLICA");
  EXPECT_THAT(keys(connector.wait_for(3)), ElementsAre("1", "3", "4"));
}

TEST(TwoSources, WithoutGtidsNeitherAnotherChannelNorHalfATransactionHoldsASibling) {
  MySql a;
  MySql b;
  MySql source;
  MySql sibling;
  Shop shop(a);
  Shop other(b);
  Proxy to_source(a.port());
  Proxy to_sibling(a.port());
  for (const auto& [replica, proxy] : {std::pair(&source, &to_source), std::pair(&sibling, &to_sibling)}) {
    follow(*replica, "a", proxy->port());
    follow(*replica, "b", b.port());
    wait_for_orders(*replica, shop, 0);
    wait_for_orders(*replica, other, 0);
  }
  Connector connector({.source = source.url(), .rules = shop.order_created(), .source_keys = read_by(sibling.url())});
  connector.start();

  sibling.sql("STOP REPLICA FOR CHANNEL 'b'");
  other.place(100);
  wait_for_orders(source, other, 1);
  shop.place(1);
  connector.wait_for(1);
  EXPECT_EQ(sibling.value("SELECT COUNT(*) FROM " + shop.orders()), "1");

  // The primary dies in the middle of sending what follows order 2, which the sibling has yet to apply.
  connector.stop();
  sibling.sql("STOP REPLICA SQL_THREAD FOR CHANNEL 'a'");
  shop.place(2);
  wait_for_orders(source, shop, 2);
  for (Proxy* proxy : {&to_source, &to_sibling}) {
    proxy->retarget(free_port());
    proxy->cut_after(100'000);
  }
  shop.place_together(3, 20'000);
  eventually("both to be cut off", [&] { return !to_source.cut_is_pending() && !to_sibling.cut_is_pending(); });
  connector.start();
  connector.wait_for_log(sibling.label() + " to make messages readable");
  EXPECT_EQ(keys(connector.messages()), numbers(1, 1));
  sibling.sql("START REPLICA SQL_THREAD FOR CHANNEL 'a'");
  EXPECT_EQ(keys(connector.wait_for(2)), numbers(1, 2));
  EXPECT_EQ(sibling.value("SELECT COUNT(*) FROM " + shop.orders()), "2");
  source.kill();
  sibling.kill();
}

}  // namespace
