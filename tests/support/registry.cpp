#include "tests/support/registry.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "tests/support/port.h"

namespace support {
namespace {

Strings registry_command(uint16_t port, uint16_t tls_port, const Certificates* tls) {
  Strings command{project_file("scripts/server"), "registry", std::to_string(port)};
  if (tls == nullptr) return command;
  return command + Strings{fmt::format("-Dquarkus.http.ssl-port={}", tls_port),
                           "-Dquarkus.http.ssl.certificate.files=" + tls->server_cert(),
                           "-Dquarkus.http.ssl.certificate.key-files=" + tls->server_key()};
}

}  // namespace

std::string call(const std::string& method, const std::string& url, const std::string& json) {
  const Strings command{"curl", "--silent", "--show-error", "--fail-with-body", "--noproxy", "*", "--request",
                        method, url};
  return run_tool(json.empty() ? command
                               : command + Strings{"--header", "Content-Type: application/json", "--data-raw", json});
}

Registry::Registry(const Certificates* tls)
    : port_(free_port()), tls_port_(free_port()), process_(registry_command(port_, tls_port_, tls)) {
  // The first start on a machine may download it.
  process_.wait_until("the registry to start", [&] { return listening(port_); }, 10min);
  call("PUT", url() + "/config", R"({"compatibility":"BACKWARD"})");
}

std::string Registry::url(std::optional<uint16_t> through) const {
  return fmt::format("http://127.0.0.1:{}/apis/ccompat/v7", through.value_or(port_));
}

uint32_t Registry::add(const std::string& subject, const std::string& schema) const {
  return nlohmann::json::parse(call("POST", fmt::format("{}/subjects/{}/versions", url(), subject),
                                    nlohmann::json{{"schema", schema}}.dump()))
      .at("id");
}

std::string Registry::schema(uint32_t id) const {
  return nlohmann::json::parse(call("GET", fmt::format("{}/schemas/ids/{}", url(), id))).at("schema");
}

}  // namespace support
