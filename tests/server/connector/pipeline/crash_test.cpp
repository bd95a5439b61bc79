// Every order once and in order, whatever is killed.

#include <iostream>
#include <random>
#include <thread>

#include "tests/server/common.h"
#include "tests/support/load.h"

namespace {

using namespace support;

FOR_EACH_KIND_OF_LOG(Crashes);

// Kills it as soon as it first says that it is streaming, and then `rounds` times each while it starts and while it
// streams. Returns the last order's id. --gtest_random_seed repeats the pauses of a run.
int64_t kill_under_load(Connector& connector, Shop& shop, int rounds) {
  const int seed = testing::UnitTest::GetInstance()->random_seed();
  std::cout << "seed " << seed << '\n';
  std::mt19937 random(seed);
  const auto kill_within = [&](std::chrono::microseconds limit) {
    std::this_thread::sleep_for(std::chrono::microseconds(random() % limit.count()));
    EXPECT_TRUE(connector.process().running()) << connector.log();
    connector.kill();
  };

  connector.start();
  connector.kill();
  Load load(shop);
  load.wait_for_more(10);
  for (int round = 0; round < rounds; ++round) {
    connector.launch();
    kill_within(100ms);
    connector.start();
    kill_within(300ms);
  }
  const int64_t last = load.finish();
  connector.catch_up();
  return last;
}

Config orders_to_kafka(const Shop& shop, const Kafka& kafka) {
  return {.source = shop.server().url(), .rules = shop.order_created(), .sink = kafka.url()};
}

TEST_P(Crashes, AFileGetsEveryOrderOnceDespiteKills) {
  Shop shop(shared());
  Connector connector(orders_to_file(shop, start_at("now")));
  const int64_t last = kill_under_load(connector, shop, 15);
  EXPECT_EQ(keys(connector.messages()), numbers(1, last));
}

TEST_P(Crashes, KafkaGetsEveryOrderOnceDespiteKills) {
  Shop shop(shared());
  Connector connector(orders_to_kafka(shop, shared_kafka()));
  const int64_t last = kill_under_load(connector, shop, 4);  // each waits for the dead one's lease to run out
  EXPECT_EQ(keys(shared_kafka().wait_for(shop.topic(), last)), numbers(1, last));
}

TEST_P(Crashes, ALargeTransactionFinishesDespiteKillsPartWay) {
  constexpr int64_t kOrderCount = 150'000;
  Shop shop(shared());
  Connector connector(orders_to_file(shop));
  connector.catch_up();
  shop.place_together(1, kOrderCount);
  for (const Step step : {Step::stored, Step::written, Step::gated}) {
    connector.kill_at(step, 2);
    EXPECT_THAT(occurrences(read_file(connector.file()), "\n"),
                testing::AllOf(testing::Gt(0), testing::Lt(kOrderCount)))
        << "the kill did not come part way";
  }
  connector.catch_up();

  const std::string text = read_file(connector.file());
  EXPECT_EQ(occurrences(text, "\n"), kOrderCount);
  size_t at = 0;
  for (int64_t id = 1; id <= kOrderCount; ++id) {
    at = text.find("{\"orderId\":" + std::to_string(id) + '}', at);
    ASSERT_NE(at, std::string::npos) << "order " << id;
  }
}

TEST_P(Crashes, NothingIsLostOrRepeatedWhenMySqlAndKafkaRestart) {
  MySql mysql(flags());
  // From 4.3, the restart of a lone broker can lose a transaction's markers (KAFKA-20734).
  Kafka kafka({.version = "4.2.2"});
  Shop shop(mysql);
  Connector to_file(orders_to_file(shop));
  Connector to_kafka(orders_to_kafka(shop, kafka));
  to_file.start();
  to_kafka.start();
  Load load(shop);
  const auto flowing = [&] {
    load.wait_for_more(50);
    kafka.wait_for(shop.topic(), to_file.messages().size() + 1);
  };

  flowing();
  mysql.stop();
  to_file.wait_for_log("waiting for");
  EXPECT_THAT(to_file.log(), testing::ContainsRegex("waiting for[^\n]*" + mysql.label()));
  mysql.start();
  flowing();
  mysql.kill();
  mysql.start();
  flowing();
  // One of each kind across the two runs, as a broker is slow to start.
  gtids() ? kafka.kill() : kafka.stop();
  kafka.start();
  flowing();

  const int64_t last = load.finish();
  to_file.wait_for(last);
  kafka.wait_for(shop.topic(), last);
  to_file.stop();
  to_kafka.stop();
  EXPECT_EQ(keys(to_file.messages()), numbers(1, last));
  EXPECT_EQ(keys(kafka.read(shop.topic())), numbers(1, last));
}

}  // namespace
