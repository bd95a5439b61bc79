#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/sink_calls.h"
#include "tests/support/connector.h"
#include "tests/support/port.h"
#include "tests/support/proxy.h"
#include "tests/support/shared.h"
#include "tests/support/shop.h"

namespace {

using namespace support;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

constexpr auto kAtLeastOnce = "delivery = 'at-least-once'\n";

class KafkaDelivery : public testing::Test {
 protected:
  Shop shop{shared_gtid_mysql()};
  const Kafka& kafka = shared_kafka();
  Connector connector{{.source = shop.server().url(), .rules = shop.order_created(), .sink = kafka.url()}};
};

class KafkaLimit : public KafkaDelivery, public testing::WithParamInterface<bool> {
 protected:
  // Order 1, then three messages for order 2, of which the first is large.
  void place_orders(size_t size) {
    shop.sql("ALTER TABLE orders ADD note LONGTEXT");
    connector.config.rules = fmt::format(
        "[[event]]\ntype = 'Order'\ntable = '{}'\non = ['insert', 'update']\ntopic = '{}'\n"
        "fields = {{ status = 'status', note = 'note' }}\n",
        shop.orders(), shop.topic());
    connector.config.sink_keys = delivery;
    connector.catch_up();
    shop.place(1);
    shop.sql(fmt::format("INSERT INTO orders (id, note) VALUES (2, REPEAT('x', {}))", size));
    shop.sql("UPDATE orders SET note = 's', status = 'paid' WHERE id = 2");
    shop.place(3);
  }

  void expect_stop(const std::string& limit) {
    const Outcome outcome = connector.run();
    EXPECT_EQ(outcome.exit_code, 1);
    EXPECT_THAT(outcome.log, AllOf(HasSubstr(R"(key "2" is too large)"), HasSubstr(limit), Not(HasSubstr("xxxx"))));
    EXPECT_EQ(keys(kafka.wait_for(shop.topic(), 1)), Strings{"1"});
  }

  void expect_all() {
    connector.catch_up();
    const Messages messages = kafka.wait_for(shop.topic(), 4);
    EXPECT_EQ(keys(messages), (Strings{"1", "2", "2", "3"}));
    EXPECT_EQ(values_at(messages, "/status"), (Strings{R"("new")", R"("new")", R"("paid")", R"("new")"}));
  }

  const std::string delivery = GetParam() ? "" : kAtLeastOnce;
};

INSTANTIATE_TEST_SUITE_P(Delivery, KafkaLimit, testing::Bool(),
                         [](const auto& test) { return test.param ? "ExactlyOnce" : "AtLeastOnce"; });

TEST_P(KafkaLimit, AMessageOverTheTopicsLimitStopsTheStreamUntilItIsRaised) {
  place_orders(2'000'000);
  expect_stop("its max.message.bytes is 1048588");
  kafka.configure_topic(shop.topic(), "max.message.bytes", "3000000");
  expect_all();
}

TEST_P(KafkaLimit, ALowerLimitInTheOptionsIsHonoured) {
  place_orders(20'000);
  connector.config.sink_keys += "options = { 'message.max.bytes' = '10000' }";
  expect_stop("message.max.bytes in sink.options is 10000");
  connector.config.sink_keys = delivery;
  expect_all();
}

TEST_F(KafkaDelivery, KeysGoToThePartitionsThatJavaChooses) {
  // BuiltInPartitioner.partitionForKey of kafka-clients 4.3.1, for the keys "1" to "100" and 12 partitions, in hex.
  const std::string java =
      "38b16a33ba0a7765047a03019403537b36726475846301608b4676665a9364031744833652101533102184730b8304435039";
  kafka.create_topic(shop.topic(), 12);
  connector.catch_up();
  shop.place_together(1, 100);
  connector.catch_up();
  std::string ours(java.size(), '?');
  for (const auto& message : kafka.wait_for(shop.topic(), java.size())) {
    ours.at(std::stoi(message.key) - 1) = fmt::format("{:x}", message.partition).front();
  }
  EXPECT_EQ(ours, java);
}

TEST_F(KafkaDelivery, AnOptionThatBreaksAPromiseIsAConfigError) {
  connector.config.sink_keys = "options = { acks = '1' }";
  const Outcome outcome = connector.run();
  EXPECT_EQ(outcome.exit_code, 2);
  EXPECT_THAT(outcome.log, AllOf(HasSubstr("acks"), HasSubstr("in-sync replica")));
}

TEST_F(KafkaDelivery, ACheckpointTopicThatIsDeletedUnderTheStreamStopsIt) {
  connector.start();
  shop.place(1);
  kafka.wait_for(shop.topic(), 1);
  kafka.delete_topic("aftercommit." + connector.config.name);
  shop.place(2);
  const Outcome outcome = connector.process().wait();
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.log, HasSubstr("has been deleted"));
  EXPECT_EQ(keys(kafka.read(shop.topic())), Strings{"1"});
}

TEST_F(KafkaDelivery, ATopicThatIsDeletedUnderTheStreamIsCreatedAgain) {
  connector.config.sink_keys = kAtLeastOnce;
  connector.start();
  shop.place(1);
  kafka.wait_for(shop.topic(), 1);
  kafka.delete_topic(shop.topic());
  shop.place(2);
  EXPECT_EQ(keys(kafka.wait_for(shop.topic(), 1)), Strings{"2"});
}

TEST_F(KafkaDelivery, AFrozenInstanceWakesAsTheStandby) {
  connector.start();
  shop.place_each(1, 10);
  kafka.wait_for(shop.topic(), 10);
  Connector successor(connector.config);
  successor.launch().wait_for_log("another instance");
  connector.process().signal(SIGSTOP);
  shop.place_each(11, 20);
  kafka.wait_for(shop.topic(), 20);

  const size_t quiet_from = successor.log().size();
  connector.process().signal(SIGCONT);
  connector.wait_for_log("another instance");
  shop.place_each(21, 30);
  EXPECT_EQ(keys(kafka.wait_for(shop.topic(), 30)), numbers(1, 30));
  EXPECT_THAT(successor.log().substr(quiet_from), Not(HasSubstr("Kafka")));
}

TEST_F(KafkaDelivery, AKilledConnectorsTransactionHoldsOtherProducersForAtMost25Seconds) {
  // The short queue puts most of a batch on the broker before `written`.
  connector.config.sink_keys = "options = { 'queue.buffering.max.messages' = '10', 'socket.timeout.ms' = '30000' }";
  connector.catch_up();
  shop.place_together(1, 100);
  connector.kill_at(Step::written);
  const auto killed = std::chrono::steady_clock::now();
  sinks::Batch other;
  other.add({"other", shop.topic(), "", {sinks::Content::text, "other"}});
  sink_calls::deliver(*sinks::make_sink({.driver = &sinks::kKafka, .name = "other", .address = kafka.label()}), other);
  ASSERT_GT(kafka.read(shop.topic(), Isolation::read_uncommitted).size(), 1);
  ASSERT_THAT(kafka.read(shop.topic()), testing::IsEmpty());

  EXPECT_EQ(keys(kafka.wait_for(shop.topic(), 1)), Strings{"other"});
  const auto held = std::chrono::steady_clock::now() - killed;
  fmt::print("held for {:.1f} s\n", held / 1.0s);
  EXPECT_LE(held, 25s);
}

TEST(SlowKafka, ABatchThatOutlastsTheTransactionTimeoutGetsThroughOnceAndTheTimeoutComesBack) {
  const uint16_t port = free_port();
  Proxy proxy(port);
  const uint16_t direct = free_port();
  const uint16_t controller = free_port();
  const TempDir dir;
  Process broker(
      {project_file("scripts/server"), "kafka", dir.path(), std::to_string(direct), std::to_string(controller),
       fmt::format("listeners=PLAINTEXT://127.0.0.1:{},CONTROLLER://127.0.0.1:{},SLOW://127.0.0.1:{}", direct,
                   controller, port),
       fmt::format("advertised.listeners=PLAINTEXT://127.0.0.1:{},SLOW://127.0.0.1:{}", direct, proxy.port()),
       "listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SLOW:PLAINTEXT"});
  broker.wait_until("Kafka to start", [&] { return listening(direct); });
  const Kafka kafka(direct);
  Shop shop(shared_gtid_mysql());
  shop.sql("ALTER TABLE orders ADD note MEDIUMTEXT");
  Connector connector({.source = shop.server().url(),
                       .rules = fmt::format("[[event]]\ntype = 'Order'\ntable = '{}'\ntopic = '{}'\npayload = 'note'\n",
                                            shop.orders(), shop.topic()),
                       .sink = Kafka(proxy.port()).url(),
                       .sink_keys = "options = { 'compression.type' = 'none' }"});
  connector.start();
  proxy.throttle(60'000);
  shop.sql("INSERT INTO orders (id, note) VALUES (1, REPEAT('x', 700000)), (2, REPEAT('x', 700000))");
  eventually("the large batch", [&] { return kafka.read(shop.topic()).size() >= 2; }, 3min);
  EXPECT_GT(occurrences(connector.log(), "streaming from"), 1);

  proxy.throttle(0);
  int64_t orders = 2;
  connector.process().wait_until(
      "short transactions",
      [&] {
        shop.sql(fmt::format("INSERT INTO orders (id, note) VALUES ({}, 'x')", ++orders));
        return within(1s, [&] { return occurrences(connector.log(), "short transactions") > 0; });
      },
      2min);
  EXPECT_EQ(keys(kafka.wait_for(shop.topic(), orders)), numbers(1, orders));
}

TEST_F(KafkaDelivery, AReplayKnowsTheLiveClusterByAnyAddress) {
  connector.config.rules = fmt::format("[[changes]]\ntables = ['{}']\nsnapshot = false\n", shop.orders());
  connector.catch_up();
  const Proxy other_address(kafka.port());
  const Outcome outcome = connector.command(
      "replay", {"--from", connector.offset(), "--to", "now", "--sink", Kafka(other_address.port()).url()});
  EXPECT_EQ(outcome.exit_code, 2);
  EXPECT_THAT(outcome.log, HasSubstr("into the live topics"));
}

TEST(KafkaWithoutTransactions, IsDiagnosedAndServedAtLeastOnce) {
  const Kafka kafka({.properties = {"transaction.state.log.replication.factor=3"}});
  Shop shop(shared_gtid_mysql());
  Connector connector({.source = shop.server().url(), .rules = shop.order_created(), .sink = kafka.url()});
  const Outcome outcome = connector.run();
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.log, AllOf(HasSubstr("cannot do transactions"), HasSubstr("replication.factor=1"),
                                 HasSubstr("at-least-once")));

  connector.config.sink_keys = kAtLeastOnce;
  connector.start();
  shop.place_each(1, 50);
  kafka.wait_for(shop.topic(), 50);
  connector.stop();
  shop.place_each(51, 100);
  connector.catch_up();
  EXPECT_EQ(keys(kafka.read(shop.topic(), Isolation::read_uncommitted)), numbers(1, 100));

  // The two clusters have one id, as those from one image do.
  const sinks::Options live{.driver = &sinks::kKafka, .name = connector.config.name, .address = kafka.label()};
  sinks::Options other = live;
  other.address = shared_kafka().label();
  EXPECT_FALSE(live.reaches_same_place(other, {}));
}

// New table definitions make it ask the group's coordinator, over a connection that the restart has broken.
TEST(KafkaWithoutTransactions, StoresNewDefinitionsAfterARestart) {
  Kafka kafka;
  Shop shop(shared_mysql());
  Connector connector(
      {.source = shop.server().url(), .rules = shop.order_created(), .sink = kafka.url(), .sink_keys = kAtLeastOnce});
  connector.start();
  kafka.kill();
  kafka.start();
  shop.sql("ALTER TABLE orders ADD note TEXT");
  shop.place(1);
  EXPECT_EQ(keys(kafka.wait_for(shop.topic(), 1)), numbers(1, 1));
}

}  // namespace
