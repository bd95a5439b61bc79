#include "connector/http/routes.h"

#include <fmt/format.h>

#include "base/printable.h"
#include "connector/http/page.h"
#include "connector/monitor/metrics.h"
#include "connector/monitor/report.h"

namespace connector {
namespace {

constexpr const char* kText = "text/plain; charset=utf-8";

HttpReply route(std::string_view path, const Status& status) {
  const StatusReport report = status.report();
  if (path == "/") return {200, "text/html; charset=utf-8", std::string(kPage)};
  if (path == "/status") return {200, "application/json", status_json(report) + '\n'};
  if (path == "/history") return {200, "application/json", history_json(status.history(), report.taken_at) + '\n'};
  if (path == "/metrics") return {200, "text/plain; version=0.0.4; charset=utf-8", metrics_text(report)};
  if (path != "/healthz") return {404, kText, "there are /, /status, /history, /healthz and /metrics\n"};
  if (const auto trouble = report.trouble()) return {503, kText, base::printable(*trouble) + '\n'};
  return {200, kText, fmt::format("{}\n", report.state())};
}

base::ConfigError cannot_listen(const HttpConfig& http, const std::runtime_error& error) {
  return {fmt::format("{}: cannot listen on {}:{}: {}", http.origin, http.host, http.port, error.what()),
          R"(give an address of this machine and a port from 1024, such as "127.0.0.1:9480")"};
}

}  // namespace

std::unique_ptr<HttpServer> serve_status(const Config& config, const Status& status) {
  if (!config.http) return nullptr;
  try {
    return std::make_unique<HttpServer>(config.http->host, config.http->port,
                                        [&status](std::string_view path) { return route(path, status); });
  } catch (const std::runtime_error& error) {
    throw cannot_listen(*config.http, error);
  }
}

void require_address(const Config& config) {
  if (!config.http) return;
  try {
    try_address(config.http->host, config.http->port);
  } catch (const std::runtime_error& error) {
    throw cannot_listen(*config.http, error);
  }
}

}  // namespace connector
