// "Order not found": a consumer looks each order up as its message arrives.

#include <future>

#include "tests/server/common.h"

namespace {

using namespace support;

FOR_EACH_KIND_OF_LOG(Gate);

constexpr int kOrders = 10;
const std::string kGateOff = "gate = false\n";

bool finds(MySql& server, const Shop& shop, const std::string& id) {
  return server.value(fmt::format("SELECT COUNT(*) FROM {} WHERE id = {}", shop.orders(), id)) == "1";
}

// Places new orders, and counts those that `reader` does not have when their messages arrive.
int misses(Shop& shop, const Config& config, MySql& reader) {
  Connector connector(config);
  connector.start();
  const int64_t first = std::stoll(shop.value("SELECT COUNT(*) + 1 FROM orders"));
  shop.place_each(first, first + kOrders - 1);
  int count = 0;
  for (size_t i = 0; i < kOrders; ++i) count += finds(reader, shop, connector.wait_for(i + 1)[i].key) ? 0 : 1;
  EXPECT_EQ(keys(connector.messages()), numbers(first, first + kOrders - 1));
  return count;
}

void lag_behind(MySql& replica, MySql& source) {
  replica.replicate_from(source, 2s);
  replica.catch_up_with(source);
}

TEST_P(Gate, NoOrderIsMissedOnAReplicaTwoSecondsBehind) {
  MySql source(flags());
  Shop shop(source);
  MySql replica(flags());
  lag_behind(replica, source);

  EXPECT_EQ(misses(shop, orders_to_file(shop, read_by(replica.url())), replica), 0);
  EXPECT_GT(misses(shop, orders_to_file(shop, read_by(replica.url()) + kGateOff), replica), 0);
}

TEST_P(Gate, AReplicaAsTheSourceWaitsForItsLaggingSibling) {
  MySql primary(flags());
  Shop shop(primary);
  MySql source(flags());
  source.replicate_from(primary);
  MySql sibling(flags());
  lag_behind(sibling, primary);
  source.catch_up_with(primary);

  Config config{.source = source.url(), .rules = shop.order_created()};
  EXPECT_EQ(misses(shop, config, source), 0);
  config.source_keys = read_by(sibling.url());
  EXPECT_EQ(misses(shop, config, sibling), 0);
  config.source_keys += kGateOff;
  EXPECT_GT(misses(shop, config, sibling), 0);
}

TEST_P(Gate, NoOrderIsMissedWhileSemiSyncStallsItsCommit) {
  MySql source(flags() + Strings{"--plugin-load-add=semisync_source.so", "--rpl-semi-sync-source-timeout=120000"});
  Shop shop(source);
  Connector gated(orders_to_file(shop));
  Connector ungated(orders_to_file(shop, kGateOff));
  gated.start();
  ungated.start();

  // With no replica to acknowledge it, the commit is in the log but not yet in the table.
  source.sql("SET GLOBAL rpl_semi_sync_source_enabled = ON");
  auto commit = std::async(std::launch::async, [&] { shop.place(1); });
  EXPECT_THAT(keys(ungated.wait_for(1)), ElementsAre("1"));
  EXPECT_FALSE(finds(source, shop, "1"));
  gated.wait_for_log("waiting for");
  EXPECT_THAT(gated.messages(), IsEmpty());

  source.sql("SET GLOBAL rpl_semi_sync_source_enabled = OFF");
  EXPECT_THAT(keys(gated.wait_for(1)), ElementsAre("1"));
  EXPECT_TRUE(finds(source, shop, "1"));
  commit.get();
}

TEST_P(Gate, AStoppedOrAbsentReaderHoldsMessagesUnlessATimeoutLetsGo) {
  MySql source(flags());
  Shop shop(source);
  MySql replica(flags());
  replica.replicate_from(source);
  replica.catch_up_with(source);
  Connector patient(orders_to_file(shop, read_by(replica.url())));
  Connector hasty(orders_to_file(shop, read_by(replica.url()) + "gate_timeout = \"300ms\""));
  patient.start();
  hasty.start();

  replica.sql("STOP REPLICA SQL_THREAD");
  shop.place(1);
  EXPECT_THAT(keys(hasty.wait_for(1)), ElementsAre("1"));
  patient.wait_for_log("waiting for");
  EXPECT_THAT(patient.log(), testing::ContainsRegex("waiting for[^\n]*" + replica.label()));

  replica.stop();
  shop.place(2);
  EXPECT_THAT(keys(hasty.wait_for(2)), ElementsAre("1", "2"));
  EXPECT_THAT(patient.messages(), IsEmpty());

  // Held messages are not passed over by a restart either.
  patient.stop();
  patient.launch();
  replica.start();
  EXPECT_THAT(keys(patient.wait_for(2)), ElementsAre("1", "2"));
  EXPECT_TRUE(finds(replica, shop, "2"));
}

TEST(GateSetup, AReaderThatDoesNotReplicateTheSourceIsRefusedWithoutGtids) {
  const Shop shop(shared_mysql());
  Connector connector(orders_to_file(shop, read_by(shared_gtid_mysql().url())));
  expect_fault(connector.run(), {shared_gtid_mysql().label()});
}

TEST(GateSetup, AMissingGrantIsNamedWithoutGtids) {
  Shop shop(shared_mysql());
  const std::string user = unique_name("user");
  shop.sql({"CREATE USER " + user, "GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO " + user,
            "GRANT SELECT ON orders TO " + user});
  Connector connector(
      {.source = fmt::format("mysql://{}@{}", user, shop.server().label()), .rules = shop.order_created()});
  expect_fault(connector.run(), {"GRANT SELECT ON performance_schema"});

  shop.sql("GRANT SELECT ON performance_schema.threads TO " + user);
  connector.start();
  shop.place(1);
  EXPECT_THAT(keys(connector.wait_for(1)), ElementsAre("1"));
}

}  // namespace
