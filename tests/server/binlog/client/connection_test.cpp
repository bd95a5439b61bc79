// Connections to MySQL that break, go silent or compete.

#include "tests/server/common.h"
#include "tests/support/proxy.h"

namespace {

using namespace support;

FOR_EACH_KIND_OF_LOG(Connections);

Config through(const Proxy& proxy, const Shop& shop, const std::string& parameters = "") {
  return {.source = mysql_url(proxy.port()) + parameters, .rules = shop.order_created()};
}

TEST_P(Connections, ACutAnywhereInATransactionLosesNothing) {
  constexpr int64_t kOrders = 2000;  // 36 kB of log, in five row events
  MySql mysql(flags());
  Shop shop(mysql);
  Proxy proxy(mysql.port());
  Connector connector(through(proxy, shop, "?ssl-mode=DISABLED&get-server-public-key=true"));
  connector.start();

  int64_t last = 0;
  for (const int64_t bytes : {10, 150, 300, 17000, 36000}) {
    proxy.cut_after(bytes);
    shop.place_together(last + 1, last + kOrders);
    last += kOrders;
    connector.wait_for_lines(last);
    EXPECT_FALSE(proxy.cut_is_pending());
  }
  connector.stop();
  EXPECT_EQ(keys(connector.messages()), numbers(1, last));
}

TEST(SilentConnections, ADeadLinkIsReplacedAndAnIdleOneIsNot) {
  MySql mysql;
  Shop shop(mysql);
  Proxy dead(mysql.port());
  Proxy dead_without_tls(mysql.port());
  const Proxy idle(mysql.port());
  Connector secure(through(dead, shop));
  Connector plain(through(dead_without_tls, shop, "?ssl-mode=DISABLED&get-server-public-key=true"));
  Connector bystander(through(idle, shop));
  for (Connector* connector : {&bystander, &secure, &plain}) connector->start();
  shop.place(1);
  for (Connector* connector : {&bystander, &secure, &plain}) connector->wait_for(1);
  const size_t idle_connections = idle.accepted();

  // The second new connection shows that a silent handshake is given up too.
  const size_t connections = dead.accepted();
  dead.stall();
  dead_without_tls.stall();
  secure.wait_for_log("waiting for");
  plain.wait_for_log("waiting for");
  eventually("two attempts to connect", [&] { return dead.accepted() >= connections + 2; });
  EXPECT_EQ(idle.accepted(), idle_connections);
  EXPECT_THAT(bystander.log(), Not(HasSubstr("waiting for")));

  shop.place(2);
  dead.resume();
  dead_without_tls.resume();
  for (Connector* connector : {&bystander, &secure, &plain}) EXPECT_EQ(keys(connector->wait_for(2)), numbers(1, 2));
}

TEST(CompetingReaders, NeitherEvictsTheOtherOrAReplica) {
  MySql source;
  Shop shop(source);
  MySql replica;
  replica.replicate_from(source);
  replica.catch_up_with(source);
  const auto readers = [&] {
    return source.value(
        "SELECT GROUP_CONCAT(id ORDER BY id) FROM information_schema.processlist WHERE command LIKE 'Binlog Dump%'");
  };
  const std::string replica_only = readers();
  Connector first(orders_to_file(shop));
  Connector second(orders_to_file(shop));
  first.start();
  second.start();

  shop.place(1);
  for (Connector* connector : {&first, &second}) {
    EXPECT_THAT(keys(connector->wait_for(1)), ElementsAre("1"));
    EXPECT_THAT(connector->log(), Not(HasSubstr("waiting for")));
  }
  EXPECT_THAT(readers(), testing::StartsWith(replica_only + ','));
}

}  // namespace
