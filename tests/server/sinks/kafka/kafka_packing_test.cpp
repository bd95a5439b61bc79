// Record batches that fit their topic only once they are compressed.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>

#include "tests/support/connector.h"
#include "tests/support/proxy.h"
#include "tests/support/shared.h"
#include "tests/support/shop.h"

namespace {

using namespace support;

class KafkaPacking : public testing::Test {
 protected:
  static constexpr int kRows = 20'000;

  // Sends a backlog whose bodies are SQL of the row's number `i`, and returns how often the stream began again.
  size_t send(const std::string& body, int partitions = 1, const Settings& topic = {}) {
    kafka_->create_topic(shop_.topic(), partitions, topic);
    shop_.sql("ALTER TABLE orders ADD body MEDIUMBLOB");
    Connector connector({.source = shop_.server().url(),
                         .rules = fmt::format("[[event]]\ntype = 'T'\ntable = '{}'\ntopic = '{}'\npayload = 'body'\n",
                                              shop_.orders(), shop_.topic()),
                         .sink = url_});
    connector.catch_up();
    shop_.sql(fmt::format("INSERT INTO orders (id, body) SELECT i, {} FROM {} n ORDER BY i", body, counter(kRows)));
    connector.catch_up();

    Messages messages = kafka_->wait_for(shop_.topic(), kRows);
    const auto place = [](const Message& message) { return std::pair(message.partition, std::stoi(message.key)); };
    EXPECT_TRUE(std::ranges::is_sorted(messages, {}, place));
    std::ranges::sort(messages, {}, [&](const Message& message) { return place(message).second; });
    Strings stored;
    for (const Strings& row : shop_.server().query("SELECT body FROM " + shop_.orders() + " ORDER BY id").rows)
      stored.push_back(row[0]);
    EXPECT_TRUE(values(messages) == stored);
    return occurrences(connector.log(), "streaming from") - 1;
  }

  void use(const Kafka& kafka, uint16_t port) {
    kafka_ = &kafka;
    url_ = fmt::format("kafka://127.0.0.1:{}", port);
  }

 private:
  const Kafka* kafka_ = &shared_kafka();
  std::string url_ = kafka_->url();
  Shop shop_{shared_gtid_mysql()};
};

TEST_F(KafkaPacking, RowsThatDoNotCompressFlowWithoutAPause) { EXPECT_EQ(send("RANDOM_BYTES(1000)"), 0); }

TEST_F(KafkaPacking, SoDoRowsThatCeaseToCompressFromTimeToTime) {
  EXPECT_EQ(send("IF(i DIV 2900 % 2 = 1 OR i % 97 = 0, RANDOM_BYTES(1000), REPEAT('a', 1000))", 2), 0);
}

TEST_F(KafkaPacking, SoDoRowsToATopicThatStoresThemUncompressed) {
  EXPECT_EQ(send("REPEAT('a', 1000)", 1, {{"compression.type", "uncompressed"}}), 0);
}

TEST_F(KafkaPacking, SoDoRowsToThePartitionsOfAFarBroker) {
  Proxy way(0);
  const Kafka kafka({.security = "PLAINTEXT", .advertised_port = way.port()});
  way.retarget(kafka.secure_port());
  way.set_round_trip(10ms);
  use(kafka, way.port());
  EXPECT_EQ(send("IF(i % 5 = 0, RANDOM_BYTES(1000), REPEAT('a', 1000))", 6), 0);
}

// Each body is eight times in the slice that CompressionGauge tries, and in most partitions once.
TEST_F(KafkaPacking, RowsThatMisleadTheGaugeCostOneNewStart) {
  std::string pieces;
  for (int piece = 0; piece < 16; ++piece) pieces += fmt::format(", UNHEX(SHA2(i DIV 8 * 16 + {}, 512))", piece);
  EXPECT_EQ(send("CONCAT(''" + pieces + ")", 8, {{"max.message.bytes", "200000"}}), 1);
}

}  // namespace
