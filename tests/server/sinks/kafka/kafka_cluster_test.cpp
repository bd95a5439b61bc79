// A cluster in which one broker stalls or dies, and the other goes on.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <set>

#include "tests/support/connector.h"
#include "tests/support/consumers.h"
#include "tests/support/port.h"
#include "tests/support/shared.h"
#include "tests/support/shop.h"

namespace {

using namespace support;

constexpr int kOrders = 10;
constexpr int kRounds = 100;

// Node 1 is also the controller. Node 2 is only a broker.
class Node {
 public:
  Node(int id, uint16_t controller) : process_(command(id, controller)) {
    process_.wait_until("Kafka to start", [&] { return listening(port_); });
  }

  Kafka client() const { return Kafka(port_); }
  void signal(int number) { process_.signal(number); }

 private:
  Strings command(int id, uint16_t controller) const {
    Strings first{project_file("scripts/server"), "kafka", dir_.path(), std::to_string(port_),
                  std::to_string(controller)};
    // A dead broker stays in the cluster's metadata for this long.
    if (id == 1) return first + Strings{"broker.session.timeout.ms=600000"};
    return first + Strings{"process.roles=broker", fmt::format("node.id={}", id),
                           fmt::format("listeners=PLAINTEXT://127.0.0.1:{}", port_)};
  }

  TempDir dir_;
  uint16_t port_ = free_port();
  Process process_;
};

// Each order's totals, in the order of arrival.
std::map<std::string, Strings> totals(const Messages& messages, bool drop_repeats) {
  std::map<std::string, Strings> by_order;
  std::set<std::string> seen;
  for (const auto& message : messages) {
    if (seen.insert(message.headers.at("id")).second || !drop_repeats) {
      by_order[message.key].push_back(message.at("/total"));
    }
  }
  return by_order;
}

TEST(KafkaCluster, AStalledLeaderHoldsTheCheckpointAndNothingIsOvertaken) {
  const uint16_t controller = free_port();
  const Node first(1, controller);
  const Kafka kafka = first.client();
  Shop shop(shared_gtid_mysql());
  shop.sql("ALTER TABLE orders MODIFY total INT DEFAULT 0");
  shop.place_together(1, kOrders);
  const auto config = [&](const std::string& delivery) {
    return Config{.source = shop.server().url(),
                  .rules = fmt::format("[[event]]\ntype = 'Total'\ntable = '{}'\non = 'update'\ntopic = '{}'\n"
                                       "fields = {{ total = 'total' }}\n",
                                       shop.orders(), delivery),
                  .sink = kafka.url(),
                  .sink_keys = fmt::format("delivery = '{}'", delivery)};
  };
  Connector exact(config("exactly-once"));
  Connector repeating(config("at-least-once"));
  const auto both = {&exact, &repeating};
  const auto raise = [&] {
    for (int round = 0; round < kRounds; ++round) shop.sql("UPDATE orders SET total = total + 1");
  };

  // Started before node 2, they keep their checkpoints and their coordinators on node 1.
  for (auto* connector : both) connector->start();
  Node second(2, controller);
  eventually("node 2 to join", [&] { return second.client().partitions("none") == 0; });
  for (const auto* topic : {"exactly-once", "at-least-once"}) kafka.create_topic(topic, 4);
  raise();
  for (const auto* topic : {"exactly-once", "at-least-once"}) kafka.wait_for(topic, kOrders * kRounds);

  second.signal(SIGSTOP);
  raise();
  for (auto* connector : both) connector->wait_for_log("acknowledge messages");
  for (auto* connector : both) connector->kill();
  for (auto* connector : both) connector->launch();
  second.signal(SIGCONT);
  raise();

  std::map<std::string, Strings> expected;
  for (const auto& key : numbers(1, kOrders)) expected[key] = numbers(1, 3 * kRounds);
  EXPECT_EQ(totals(kafka.wait_for("exactly-once", kOrders * kRounds * 3), false), expected);
  within(kPatience, [&] { return totals(kafka.read("at-least-once"), true) == expected; });
  EXPECT_EQ(totals(kafka.read("at-least-once"), true), expected);
}

// Each new client is told of a random broker to put its questions to.
TEST(KafkaCluster, ADeadBrokerThatLeadsNothingHoldsNothingUp) {
  const uint16_t controller = free_port();
  const Node first(1, controller);
  const Kafka kafka = first.client();
  Shop shop(shared_gtid_mysql());
  kafka.create_topic(shop.topic());
  Connector connector({.source = shop.server().url(), .rules = shop.order_created(), .sink = kafka.url()});
  connector.catch_up();
  Node second(2, controller);
  eventually("node 2 to join", [&] { return nodes(kafka) == 2; });
  Connector later({.source = shop.server().url(), .rules = shop.order_created(), .sink = kafka.url()});
  later.catch_up();
  for (const char* suffix : {"", ".started"}) EXPECT_EQ(kafka.replicas("aftercommit." + later.config.name + suffix), 2);
  second.signal(SIGKILL);

  for (int id = 1; id <= 2; ++id) {
    shop.place(id);
    connector.catch_up();
  }
  EXPECT_EQ(keys(kafka.wait_for(shop.topic(), 2)), numbers(1, 2));
}

}  // namespace
