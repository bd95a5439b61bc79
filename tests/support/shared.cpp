#include "tests/support/shared.h"

#include <cstdlib>

namespace support {
namespace {

template <typename Server, typename Options>
Server attach_or_start(std::string_view name, const Options& options) {
  const char* dir = std::getenv("AFTERCOMMIT_TEST_SERVERS");
  if (dir == nullptr) return Server(options);
  return Server(static_cast<uint16_t>(std::stoi(read_file(std::filesystem::path(dir) / name))));
}

}  // namespace

MySql& shared_mysql() {
  static auto server = attach_or_start<MySql>("mysql", Strings{});
  return server;
}

MySql& shared_gtid_mysql() {
  static auto server = attach_or_start<MySql>("gtid_mysql", kGtids + kFullMetadata);
  return server;
}

Kafka& shared_kafka() {
  static auto server = attach_or_start<Kafka>("kafka", KafkaOptions{});
  return server;
}

RabbitMq& shared_rabbitmq() {
  static auto server = attach_or_start<RabbitMq>("rabbitmq", Strings{});
  return server;
}

}  // namespace support
