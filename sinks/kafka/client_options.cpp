#include <algorithm>
#include <array>
#include <string_view>

#include "sinks/driver.h"
#include "sinks/kafka/handles.h"

namespace sinks {
namespace {

// An option that the promises depend on, and the values that keep them.
struct Guarded {
  std::string_view key;
  std::string_view reason;
  std::array<std::string_view, 5> allowed{};
};

constexpr std::string_view kBrokers = "the brokers are named in sink.url";
constexpr std::string_view kDurable = "a message must be on every in-sync replica before the checkpoint passes it";
constexpr std::string_view kOrder = "a retry could repeat or reorder messages";
constexpr std::string_view kGap = "a message that is given up would be overtaken by later ones";
constexpr std::string_view kLease = "the lease depends on it";
constexpr std::string_view kCheckpoint = "reading the checkpoint depends on it";

constexpr auto kGuarded = std::to_array<Guarded>({
    {"bootstrap.servers", kBrokers},
    {"metadata.broker.list", kBrokers},
    {"test.mock.num.brokers", kBrokers},
    {"transactional.id", "it is aftercommit.NAME, so that a new instance fences the old one"},
    {"acks", kDurable, {"all", "-1"}},
    {"request.required.acks", kDurable, {"all", "-1"}},
    {"delivery.report.only.error", kDurable},
    {"enable.idempotence", kOrder, {"true"}},
    {"max.in.flight", kOrder, {"1", "2", "3", "4", "5"}},
    {"max.in.flight.requests.per.connection", kOrder, {"1", "2", "3", "4", "5"}},
    {"queuing.strategy", kOrder},
    {"partitioner",
     "messages with one key must go to one partition",
     {"murmur2_random", "consistent_random", "fnv1a_random", "murmur2", "consistent"}},
    {"retries", kGap},
    {"message.send.max.retries", kGap},
    {"message.timeout.ms", kGap},
    {"delivery.timeout.ms", kGap},
    {"enable.gapless.guarantee", kGap},
    {"group.id", kLease},
    {"group.instance.id", kLease},
    {"group.protocol", kLease},
    {"group.protocol.type", kLease},
    {"group.remote.assignor", kLease},
    {"partition.assignment.strategy", kLease},
    {"allow.auto.create.topics",
     "missing topics are created anyway, and the checkpoint's must be compacted",
     {"false"}},
    {"isolation.level", kCheckpoint},
    {"auto.offset.reset", kCheckpoint},
    {"enable.auto.commit", kCheckpoint},
    {"enable.partition.eof", kCheckpoint},
    {"enabled_events", "acknowledgements arrive as events"},
    {"log.queue", "librdkafka's log goes to aftercommit's own"},
    {"statistics.interval.ms", "nothing reads librdkafka's statistics"},
});

}  // namespace

std::optional<std::string> refuse_client_option(const std::string& key, const std::string& value) {
  // librdkafka also knows its topic options under this prefix.
  std::string_view name = key;
  if (name.starts_with("topic.")) name.remove_prefix(name.find('.') + 1);
  const auto* guarded = std::ranges::find(kGuarded, name, &Guarded::key);
  if (guarded != kGuarded.end() && (value.empty() || std::ranges::count(guarded->allowed, value) == 0)) {
    return std::string(guarded->reason);
  }

  const kafka::Conf conf(rd_kafka_conf_new());
  std::array<char, 512> error{};
  if (rd_kafka_conf_set(conf.get(), key.c_str(), value.c_str(), error.data(), error.size()) == RD_KAFKA_CONF_OK) {
    return std::nullopt;
  }
  return error.data();
}

}  // namespace sinks
