// "Order not found": a consumer looks each order up as its message arrives.

#include <future>

#include "tests/server/common.h"
#include "tests/support/proxy.h"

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
  MySql source(flags() + kSemiSync);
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

TEST_P(Gate, ATimeoutIsSpentOnceForEachAbsenceOfAReader) {
  MySql source(flags());
  Shop shop(source);
  MySql replica(flags() + Strings{"--skip-replica-start"});
  replica.replicate_from(source);
  replica.catch_up_with(source);
  Connector connector(orders_to_file(shop, read_by(replica.url()) + "gate_timeout = \"500ms\""));
  connector.start();
  const auto place_in_batches = [&](int first, int last) {
    for (int id = first; id <= last; ++id) {
      shop.place(id);
      connector.wait_for(id);
    }
  };
  const auto timeouts = [&] { return occurrences(connector.log(), "gate_timeout has passed"); };

  replica.kill();
  place_in_batches(1, 5);
  EXPECT_EQ(timeouts(), 1);
  replica.start();
  place_in_batches(6, 10);
  EXPECT_EQ(timeouts(), 1);

  replica.sql("START REPLICA");
  replica.catch_up_with(source);
  int last = 10;
  eventually("the reader to count again", [&] {
    ++last;
    place_in_batches(last, last);
    return occurrences(connector.log(), "has caught up") == 1;
  });
  const size_t earlier = timeouts();
  replica.sql("STOP REPLICA");
  place_in_batches(last + 1, last + 5);
  EXPECT_EQ(timeouts(), std::max<size_t>(earlier, 2));
  EXPECT_EQ(keys(connector.messages()), numbers(1, last + 5));
}

// Each commit is in the log for a second before it can be read, in no state but its own.
TEST(GateWithoutGtids, HoldsWritersThatHideTheirThreadOrTheirStatement) {
  MySql source;
  Shop shop(source);
  const std::string padding(1100, '.');
  shop.sql("CREATE PROCEDURE decide() BEGIN SELECT 1 INTO @one; XA /* " + padding + " */ COMMIT 'x'; END");
  Connector connector(orders_to_file(shop));
  connector.start();

  int id = 0;
  const auto expect_held = [&](const std::string& commit) {
    source.sql("SET GLOBAL binlog_group_commit_sync_delay = 1000000");
    const std::string logged = source.file_position();
    auto committed = std::async(std::launch::async, [&] { shop.sql(commit); });
    eventually("the commit to be logged", [&] { return source.file_position() != logged; });
    ASSERT_FALSE(finds(source, shop, std::to_string(id))) << commit;
    connector.wait_for(id);
    EXPECT_TRUE(finds(source, shop, std::to_string(id))) << commit;
    committed.get();
    source.sql("SET GLOBAL binlog_group_commit_sync_delay = 0");
  };
  const auto insert = [&] { return fmt::format("INSERT INTO orders (id) VALUES ({})", ++id); };

  for (const std::string& commit :
       Strings{"XA COMMIT 'x'", "/* " + padding + " */ XA COMMIT 'x'", "/* caf\xe9 */ XA COMMIT 'x'",
               "# caf\xe9\nXA COMMIT 'x'", "CALL decide()"}) {
    shop.sql({"SET NAMES latin1", "XA START 'x'", insert(), "XA END 'x'", "XA PREPARE 'x'"});
    expect_held(commit);
  }
  for (const std::string& thread : Strings{"999999", source.value("SELECT CONNECTION_ID()")}) {
    shop.sql("SET pseudo_thread_id = " + thread);
    expect_held(insert());
  }
  source.sql("SET GLOBAL server_id = 7");
  shop.reconnect();
  expect_held(insert());
  EXPECT_EQ(keys(connector.messages()), numbers(1, id));

  // A query that only looks like one holds nothing.
  binlog::Session holder = source.session();
  holder.query("SELECT GET_LOCK('example of a commit', 0)");
  auto query = std::async(std::launch::async, [&, session = source.session()]() mutable {
    session.query("SELECT GET_LOCK('example of a commit', 600) /* " + padding + " */");
  });
  eventually("the query to wait", [&] {
    return source.value("SELECT COUNT(*) FROM information_schema.processlist WHERE state = 'User lock'") == "1";
  });
  shop.sql(insert());
  EXPECT_NO_THROW(connector.wait_for(id));
  holder.query("SELECT RELEASE_ALL_LOCKS()");
  query.get();
}

TEST_P(Gate, AReaderWithTheSourcesUuidMustBeTheSource) {
  Shop shop(shared());
  MySql copy(flags());
  copy.kill();
  write_file(copy.data_file("auto.cnf"), "[auto]\nserver-uuid=" + shared().value("SELECT @@server_uuid") + "\n");
  copy.start();
  Proxy other_address(copy.port());
  Connector connector(orders_to_file(shop, read_by(mysql_url(other_address.port()))));
  EXPECT_THAT(connector.command("check").out, HasSubstr("same server_uuid"));
  expect_fault(connector.run(), {"same server_uuid", "auto.cnf"});

  other_address.retarget(shared().port());
  connector.start();
  shop.place(1);
  connector.wait_for(1);

  other_address.retarget(copy.port());
  other_address.cut();
  shop.place(2);
  connector.wait_for_log("waiting for");
  const size_t connections = other_address.accepted();
  eventually("two more looks at the copy", [&] { return other_address.accepted() >= connections + 2; });
  EXPECT_EQ(keys(connector.messages()), numbers(1, 1));
  other_address.retarget(shared().port());
  EXPECT_EQ(keys(connector.wait_for(2)), numbers(1, 2));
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
