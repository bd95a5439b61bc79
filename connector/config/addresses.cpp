#include "connector/config/addresses.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "base/error.h"
#include "base/url.h"
#include "base/words.h"
#include "connector/config/variables.h"

namespace connector {
namespace {

constexpr std::string_view kMysqlExample = "mysql://user:password@host:3306";

bool is_on(std::string_view value, std::string_view subject) {
  return value.empty() || base::choose(value, {"false", "true", "0", "1", "off", "on"}, subject) % 2 == 1;
}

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
      endpoint.get_server_public_key = is_on(value, about);
    } else if (name == "enable-cleartext-plugin") {
      endpoint.cleartext = is_on(value, about);
    } else {
      const std::vector<std::string> known = {"ssl-mode",
                                              "ssl-ca",
                                              "ssl-cert",
                                              "ssl-key",
                                              "get-server-public-key",
                                              "server-public-key-path",
                                              "enable-cleartext-plugin"};
      throw base::ConfigError(fmt::format("{} has an unknown parameter", subject), base::suggest(name, known));
    }
  }
  endpoint.ssl_mode = mode.value_or(endpoint.ssl_ca.empty() ? SslMode::preferred : SslMode::verify_ca);
  if (endpoint.ssl_mode >= SslMode::verify_ca && endpoint.ssl_ca.empty()) {
    throw base::ConfigError(fmt::format("{} asks to verify the server, but names no certificate authority", subject),
                            "add &ssl-ca=/path/to/ca.pem");
  }
  if (endpoint.cleartext && endpoint.ssl_mode < SslMode::verify_ca) {
    throw base::ConfigError(
        fmt::format("{} would send its password as it is to a server that it does not verify", subject),
        "add &ssl-mode=VERIFY_IDENTITY&ssl-ca=/path/to/ca.pem");
  }
}

}  // namespace

MysqlAddress parse_mysql_url(std::string_view url, std::string_view password, std::string_view subject) {
  if (base::lower_case(base::trim(url)).starts_with("jdbc:")) {
    throw base::ConfigError(fmt::format("{} is a JDBC URL", subject),
                            fmt::format("leave out `jdbc:` and JDBC's parameters, and write {}", kMysqlExample));
  }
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

binlog::Endpoint parse_endpoint(const Setting& url, const Setting& password) {
  const auto read = [url, password] { return parse_mysql_url(url.url(), password.text(), url.subject()).endpoint; };
  binlog::Endpoint endpoint = read();
  if (!reads_file(url.written) && !reads_file(password.written)) return endpoint;
  endpoint.renew = [read](binlog::Endpoint& old) {
    read_again([&] {
      binlog::Endpoint fresh = read();
      old.user = std::move(fresh.user);
      old.password = std::move(fresh.password);
    });
  };
  return endpoint;
}

}  // namespace connector
