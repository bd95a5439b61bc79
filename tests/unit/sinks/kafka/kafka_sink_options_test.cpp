#include <gmock/gmock.h>

#include "sinks/driver.h"

namespace sinks {
namespace {

using Pairs = std::vector<std::pair<std::string, std::string>>;

TEST(KafkaOptions, ThoseThatWouldBreakAPromiseAreRefused) {
  for (const auto& [key, value] : Pairs{{"acks", "1"},
                                        {"topic.request.required.acks", "0"},
                                        {"enable.idempotence", "false"},
                                        {"max.in.flight", "6"},
                                        {"partitioner", "random"},
                                        {"delivery.timeout.ms", "1000"},
                                        {"transactional.id", ""},
                                        {"group.id", "mine"},
                                        {"isolation.level", "read_uncommitted"},
                                        {"bootstrap.servers", "localhost:1"}}) {
    EXPECT_TRUE(refuse_client_option(key, value)) << key;
  }
}

TEST(KafkaOptions, TuningAndLoginPass) {
  for (const auto& [key, value] : Pairs{{"acks", "all"},
                                        {"compression.type", "zstd"},
                                        {"message.max.bytes", "5000"},
                                        {"security.protocol", "sasl_ssl"},
                                        {"sasl.password", "secret"}}) {
    EXPECT_EQ(refuse_client_option(key, value), std::nullopt) << key;
  }
}

TEST(KafkaOptions, LibrdkafkaJudgesTheRestWithoutShowingAPassword) {
  EXPECT_THAT(refuse_client_option("linger.ms", "soon"), testing::Optional(testing::HasSubstr("Invalid value")));
  for (const auto* key : {"sasl.pasword", "sasl.jaas.config"}) {
    EXPECT_THAT(refuse_client_option(key, "secret"), testing::Optional(testing::Not(testing::HasSubstr("secret"))));
  }
}

}  // namespace
}  // namespace sinks
