// A backlog so large that one Kafka transaction covers several batches.

#include "tests/server/common.h"

namespace {

using namespace support;

constexpr int64_t kOrders = 30'000;

class Backlog : public testing::Test {
 protected:
  // Messages of about 2 kB.
  static Config wide_orders(Shop& shop) {
    shop.sql("ALTER TABLE orders ADD note LONGTEXT DEFAULT (REPEAT('x', 2000))");
    return {
        .source = shop.server().url(),
        .rules = fmt::format("[[event]]\ntype = 'Order'\ntable = '{}'\ntopic = '{}'\nfields = {{ note = 'note' }}\n",
                             shop.orders(), shop.topic()),
        .sink = shared_kafka().url()};
  }

  static void place_orders(Shop& shop) {
    for (int64_t first = 1; first <= kOrders; first += 1000) shop.place_together(first, first + 999);
  }

  const Kafka& kafka = shared_kafka();
};

TEST_F(Backlog, ArrivesOnceAndInOrderDespiteAKillPartWay) {
  Shop shop(shared_gtid_mysql());
  Connector connector(wide_orders(shop));
  connector.catch_up();
  place_orders(shop);
  connector.kill_at(Step::staged, 2);
  EXPECT_LT(kafka.read(shop.topic()).size(), kOrders) << "the kill came after the backlog";
  connector.catch_up();
  EXPECT_TRUE(keys(kafka.wait_for(shop.topic(), kOrders)) == numbers(1, kOrders));
}

TEST_F(Backlog, IsSharedOutAmongPartitionsInOrder) {
  Shop shop(shared_gtid_mysql());
  kafka.create_topic(shop.topic(), 16);
  Connector connector(wide_orders(shop));
  connector.catch_up();
  place_orders(shop);
  connector.catch_up();

  std::vector<std::pair<int, int64_t>> places;
  std::map<int64_t, int> counts;
  for (const Message& message : kafka.wait_for(shop.topic(), kOrders)) {
    places.emplace_back(message.partition, std::stoll(message.key));
    ++counts[places.back().second];
  }
  EXPECT_TRUE(std::ranges::is_sorted(places));
  EXPECT_EQ(places.size(), kOrders);
  EXPECT_EQ(counts.size(), kOrders);
}

TEST_F(Backlog, IsPublishedUpToAMessageThatKafkaRefuses) {
  Shop shop(shared_gtid_mysql());
  Connector connector(wide_orders(shop));
  connector.catch_up();
  place_orders(shop);
  shop.sql(fmt::format("INSERT INTO orders (id, note) VALUES ({}, REPEAT('x', 2000000))", kOrders + 1));
  shop.place(kOrders + 2);
  expect_fault(connector.run(), {"too large"});
  EXPECT_TRUE(keys(kafka.wait_for(shop.topic(), kOrders)) == numbers(1, kOrders));
}

TEST_F(Backlog, LeavesNoTransactionOpenWhileTheGateHoldsIt) {
  MySql source(kGtids);
  Shop shop(source);
  Connector connector(wide_orders(shop));
  MySql replica(kGtids);
  connector.config.source_keys = read_by(replica.url());
  replica.replicate_from(source);
  connector.catch_up();
  place_orders(shop);
  replica.catch_up_with(source);
  replica.sql("STOP REPLICA SQL_THREAD");
  shop.place(kOrders + 1);

  connector.launch().wait_for_log("to make messages readable");
  const Strings sent = keys(kafka.read(shop.topic(), Isolation::read_uncommitted));
  // Only the batch that has the unreadable order is held.
  EXPECT_THAT(sent.size(), testing::AllOf(testing::Gt(kOrders - 3000), testing::Le(kOrders)));
  EXPECT_TRUE(keys(kafka.wait_for(shop.topic(), sent.size())) == sent);

  replica.sql("START REPLICA SQL_THREAD");
  EXPECT_TRUE(keys(kafka.wait_for(shop.topic(), kOrders + 1)) == numbers(1, kOrders + 1));
}

}  // namespace
