// The other tests are only as good as these tools.

#include <gmock/gmock.h>

#include "tests/support/proxy.h"
#include "tests/support/shared.h"

namespace {

using namespace support;

TEST(Support, TheProxyCutsAConnectionPartWayThroughAnAnswer) {
  Proxy proxy(shared_mysql().port());
  binlog::Session session({.host = "127.0.0.1", .port = proxy.port(), .user = "root"}, {});
  proxy.cut_after(5000);
  EXPECT_EQ(session.value("SELECT REPEAT('x', 3000)").size(), 3000);
  EXPECT_THROW(session.value("SELECT REPEAT('x', 3000)"), base::Outage);
  EXPECT_FALSE(proxy.cut_is_pending());
}

TEST(Support, TopicsComeAndGo) {
  const Kafka& kafka = shared_kafka();
  const std::string topic = unique_name("topic");
  EXPECT_THAT(kafka.read(topic), testing::IsEmpty());
  EXPECT_EQ(kafka.partitions(topic), 0);
  kafka.create_topic(topic, 3);
  EXPECT_THAT(kafka.read(topic), testing::IsEmpty());
  kafka.delete_topic(topic);
  EXPECT_EQ(kafka.partitions(topic), 0);
}

}  // namespace
