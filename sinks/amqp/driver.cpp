#include "sinks/driver.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "base/url.h"
#include "base/words.h"
#include "sinks/amqp/amqp_sink.h"
#include "sinks/amqp/request_queue.h"
#include "sinks/patient_sink.h"

namespace sinks {
namespace {

constexpr std::string_view kAmqpExample = "amqp://user:password@host/vhost";

AmqpOptions parse_amqp(std::string_view text, std::string_view subject) {
  const base::Url url = base::Url::parse(text, subject, kAmqpExample);
  AmqpOptions amqp{.host = url.host, .tls = url.scheme == "amqps"};
  amqp.port = url.port.value_or(amqp.tls ? 5671 : 5672);
  if (!url.user.empty()) amqp.user = url.user;
  if (url.password) amqp.password = *url.password;
  if (!url.path.empty()) amqp.vhost = url.path;
  // RabbitMQ's own names for them.
  const std::vector<std::string> known = {"cacertfile", "certfile", "keyfile", "heartbeat"};
  for (const auto& [typed, value] : url.parameters) {
    const std::string name = base::lower_case(typed);
    if (std::ranges::count(known, name) == 0) {
      throw base::ConfigError(fmt::format("{} has an unknown parameter", subject), base::suggest(name, known));
    }
    if (name != "heartbeat" && !amqp.tls) {
      throw base::ConfigError(fmt::format("{} has {}, but does not ask for TLS", subject, name),
                              "start it with amqps://");
    }
    if (name == "cacertfile") amqp.ca_file = value;
    if (name == "certfile") amqp.cert_file = value;
    if (name == "keyfile") amqp.key_file = value;
    if (name != "heartbeat") continue;
    const auto [end, error] = std::from_chars(value.data(), value.data() + value.size(), amqp.heartbeat_seconds);
    if (error != std::errc() || *end != 0 || amqp.heartbeat_seconds == 0) {
      throw base::ConfigError(fmt::format("{}: heartbeat is not a number of seconds above 0", subject),
                              "write heartbeat=5");
    }
  }
  return amqp;
}

}  // namespace

const Driver kAmqp{
    .prefix = "amqp://",
    .parse =
        [](std::string_view url, std::string_view /*rest*/, std::string_view subject, Options& options) {
          options.amqp = parse_amqp(url, subject);
          options.address = fmt::format("{}:{}", options.amqp.host, options.amqp.port);
        },
    .make = [](const Options& options) { return make_patient(std::make_unique<amqp::AmqpSink>(options)); },
    .make_mailbox = [](const Options& options) -> std::unique_ptr<Mailbox> {
      return std::make_unique<amqp::RequestQueue>(options);
    },
    .is_same_place = [](const Options& a,
                        const Options& b) { return a.address == b.address && a.amqp.vhost == b.amqp.vhost; },
    .confirm_same_place = amqp::are_one_broker,
    .lease_expiry = std::chrono::seconds(15),
    .refuses_messages = true,
    .routes_by_exchange = true,
    .password_variable = "AMQP_PASSWORD"};

}  // namespace sinks
