#include "sinks/driver.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/url.h"
#include "base/words.h"
#include "sinks/kafka/kafka_sink.h"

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

}  // namespace

const Driver kKafka{
    .prefix = "kafka://",
    .parse = [](std::string_view /*url*/, std::string_view rest, std::string_view subject,
                Options& options) { options.address = parse_brokers(rest, subject); },
    .make = [](const Options& options) -> std::unique_ptr<Sink> { return std::make_unique<kafka::KafkaSink>(options); },
    .is_same_place = share_a_broker,
    .lease_expiry = std::chrono::seconds(15),
    .restricts_topics = true,
    .advice_for_exactly_once =
        "Java and Spring consumers also see aborted messages unless they set isolation.level=read_committed"};

}  // namespace sinks
