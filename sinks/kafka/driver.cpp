#include "sinks/driver.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/url.h"
#include "base/words.h"
#include "sinks/denied.h"
#include "sinks/kafka/kafka_sink.h"
#include "sinks/kafka/request_topic.h"
#include "sinks/kafka/topic_search.h"
#include "sinks/patient_sink.h"
#include "sinks/store_name.h"

namespace sinks {
namespace {

constexpr std::string_view kKafkaExample = "kafka://broker-1:9092,broker-2:9092";
constexpr uint16_t kKafkaPort = 9092;

std::string parse_brokers(std::string_view list, std::string_view subject) {
  if (list.find_first_of("@?") != std::string_view::npos) {
    throw base::ConfigError(fmt::format("{} may only list brokers", subject),
                            "put the login and other settings in `options`, such as sasl.username and sasl.password");
  }
  std::vector<std::string> brokers;
  for (const std::string_view piece : base::split(list, ',')) {
    const bool has_scheme = piece.find("://") != std::string_view::npos;
    const base::Url url =
        base::Url::parse(fmt::format("{}{}", has_scheme ? "" : "kafka://", base::trim(piece)), subject, kKafkaExample);
    if (url.scheme != "kafka" || !url.path.empty()) {
      throw base::ConfigError(fmt::format("{} may only list brokers", subject),
                              fmt::format("write it as {}", kKafkaExample));
    }
    const bool ipv6 = url.host.find(':') != std::string::npos;
    brokers.push_back(fmt::format("{}:{}", ipv6 ? '[' + url.host + ']' : url.host, url.port.value_or(kKafkaPort)));
  }
  return fmt::to_string(fmt::join(brokers, ","));
}

// A URL lists only some of a cluster's brokers, in any order.
bool share_a_broker(const Options& a, const Options& b) {
  const std::vector<std::string_view> ours = base::split(a.address, ',');
  return std::ranges::find_first_of(ours, base::split(b.address, ',')) != ours.end();
}

// Clusters that were started from one image can share an id, but not that of the checkpoint's topic.
bool are_one_cluster(const Options& a, const Options& b, const std::stop_token& stop) {
  Wait wait(stop);
  kafka::Client client_a(RD_KAFKA_PRODUCER, a, {});
  kafka::Client client_b(RD_KAFKA_PRODUCER, b, {});
  kafka::Admin admin_a(client_a, wait);
  kafka::Admin admin_b(client_b, wait);
  if (admin_a.cluster_id() != admin_b.cluster_id()) return false;
  const std::string topic_id = admin_a.topic_id(store_name(a));
  try {
    return admin_b.topic_id(store_name(a)) == topic_id;
  } catch (const Denied& denial) {
    if (denial.denied() == Denied::What::connection) throw;
    return a.client != b.client;  // one login has the same rights all over a cluster
  }
}

}  // namespace

const Driver kKafka{
    .prefix = "kafka://",
    .parse = [](std::string_view /*url*/, std::string_view rest, std::string_view subject,
                Options& options) { options.address = parse_brokers(rest, subject); },
    .make = [](const Options& options) { return make_patient(std::make_unique<kafka::KafkaSink>(options)); },
    .make_mailbox = [](const Options& options) -> std::unique_ptr<Mailbox> {
      return std::make_unique<kafka::RequestTopic>(options);
    },
    .make_finder = [](const Options& options) -> std::unique_ptr<Finder> {
      return std::make_unique<kafka::TopicSearch>(options);
    },
    .is_same_place = share_a_broker,
    .confirm_same_place = are_one_cluster,
    .lease_expiry = std::chrono::seconds(15),
    .refuses_messages = true,
    .restricts_topics = true,
    .advice_for_exactly_once =
        "Consumers need isolation.level=read_committed, or a crash repeats messages; most clients for Java, Go and "
        "Python lack it by default"};

}  // namespace sinks
