#include "sinks/driver.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/words.h"

namespace sinks {

void parse_url(std::string_view url, std::string_view subject, Options& options) {
  static const std::map<std::string, const Driver*> by_scheme{
      {"kafka", &kKafka}, {"amqp", &kAmqp}, {"amqps", &kAmqp}, {"file", &kFile}, {"stdout", &kStandardOutput}};
  url = base::trim(url);
  const std::string scheme = base::lower_case(base::split(url, ':').front());
  std::string_view rest = url.substr(std::min(scheme.size() + 1, url.size()));
  if (rest.starts_with("//")) rest.remove_prefix(2);
  const auto found = by_scheme.find(scheme);
  if (found == by_scheme.end() || (scheme == "file" && rest.empty()) || (scheme == "stdout" && !rest.empty())) {
    throw base::ConfigError(
        fmt::format("{} is not a sink", subject),
        "write kafka://broker-1:9092,broker-2:9092, amqp://user:password@host/vhost, file:PATH or stdout:");
  }
  options.driver = found->second;
  options.driver->parse(url, rest, subject, options);
}

}  // namespace sinks
