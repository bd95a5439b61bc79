#include "connector/config/addresses.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <vector>

#include "base/error.h"
#include "base/url.h"
#include "base/words.h"

namespace connector {
namespace {

constexpr std::string_view kMysqlExample = "mysql://user:password@host:3306";
constexpr std::string_view kKafkaExample = "kafka://broker-1:9092,broker-2:9092";
constexpr std::string_view kAmqpExample = "amqp://user:password@host/vhost";
constexpr uint16_t kKafkaPort = 9092;

void apply_parameters(const base::Url& url, std::string_view subject, binlog::Endpoint& endpoint) {
  using binlog::SslMode;
  std::optional<SslMode> mode;
  for (const auto& [typed, value] : url.parameters) {
    std::string name = base::lower_case(typed);
    std::ranges::replace(name, '_', '-');
    const std::string about = fmt::format("{}: {}", subject, name);
    if (name == "ssl-mode") {
      mode = static_cast<SslMode>(
          base::choose(value, {"DISABLED", "PREFERRED", "REQUIRED", "VERIFY_CA", "VERIFY_IDENTITY"}, about));
    } else if (name == "ssl-ca") {
      endpoint.ssl_ca = value;
    } else if (name == "ssl-cert") {
      endpoint.ssl_cert = value;
    } else if (name == "ssl-key") {
      endpoint.ssl_key = value;
    } else if (name == "server-public-key-path") {
      endpoint.server_public_key_path = value;
    } else if (name == "get-server-public-key") {
      endpoint.get_server_public_key =
          value.empty() || base::choose(value, {"false", "true", "0", "1", "off", "on"}, about) % 2 == 1;
    } else {
      const std::vector<std::string> known = {
          "ssl-mode", "ssl-ca", "ssl-cert", "ssl-key", "get-server-public-key", "server-public-key-path"};
      throw base::ConfigError(fmt::format("{} has an unknown parameter", subject), base::suggest(name, known));
    }
  }
  endpoint.ssl_mode = mode.value_or(endpoint.ssl_ca.empty() ? SslMode::preferred : SslMode::verify_ca);
  if (endpoint.ssl_mode >= SslMode::verify_ca && endpoint.ssl_ca.empty()) {
    throw base::ConfigError(fmt::format("{} asks to verify the server, but names no certificate authority", subject),
                            "add &ssl-ca=/path/to/ca.pem");
  }
}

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

sinks::AmqpOptions parse_amqp(std::string_view text, std::string_view subject) {
  const base::Url url = base::Url::parse(text, subject, kAmqpExample);
  sinks::AmqpOptions amqp{.host = url.host, .tls = url.scheme == "amqps"};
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

MysqlAddress parse_mysql_url(std::string_view url, std::string_view password, std::string_view subject) {
  const base::Url parts = base::Url::parse(url, subject, kMysqlExample);
  if (parts.scheme != "mysql" || parts.user.empty()) {
    throw base::ConfigError(
        fmt::format("{} {}", subject, parts.scheme == "mysql" ? "names no user" : "is not a mysql:// URL"),
        fmt::format("write it as {}", kMysqlExample));
  }
  binlog::Endpoint endpoint;
  endpoint.host = parts.host;
  endpoint.port = parts.port.value_or(endpoint.port);
  endpoint.user = parts.user;
  endpoint.password = parts.password.value_or(std::string(password));
  apply_parameters(parts, subject, endpoint);
  return {endpoint, parts.path};
}

void parse_sink_url(std::string_view url, std::string_view subject, sinks::Options& sink) {
  url = base::trim(url);
  const std::string scheme = base::lower_case(base::split(url, ':').front());
  std::string_view rest = url.substr(std::min(scheme.size() + 1, url.size()));
  if (rest.starts_with("//")) rest.remove_prefix(2);
  if (scheme == "kafka") {
    sink.kind = sinks::Options::Kind::kafka;
    sink.address = parse_brokers(rest, subject);
  } else if (scheme == "amqp" || scheme == "amqps") {
    sink.kind = sinks::Options::Kind::amqp;
    sink.amqp = parse_amqp(url, subject);
    sink.address = fmt::format("{}:{}", sink.amqp.host, sink.amqp.port);
  } else if (scheme == "file" && !rest.empty()) {
    sink.kind = sinks::Options::Kind::file;
    sink.address = rest;
  } else if (scheme == "stdout" && rest.empty()) {
    sink.kind = sinks::Options::Kind::standard_output;
    sink.address.clear();
  } else {
    throw base::ConfigError(fmt::format("{} is not a sink", subject),
                            fmt::format("write {}, {}, file:PATH or stdout:", kKafkaExample, kAmqpExample));
  }
}

}  // namespace connector
