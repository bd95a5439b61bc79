#include "tests/support/connect.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "binlog/wire/position.h"
#include "tests/support/port.h"
#include "tests/support/registry.h"

namespace support {

std::string as_properties(const Settings& settings) {
  std::string text;
  for (const auto& [key, value] : settings) {
    text += key + '=';
    for (const char c : value) text.append(c == '\\' ? 2 : 1, c);
    text += '\n';
  }
  return text;
}

Connect::Connect(const Kafka& kafka) : port_(free_port()) {
  write_file(worker_file(), as_properties({{"bootstrap.servers", kafka.label()},
                                           {"listeners", fmt::format("http://127.0.0.1:{}", port_)},
                                           {"key.converter", "org.apache.kafka.connect.json.JsonConverter"},
                                           {"value.converter", "org.apache.kafka.connect.json.JsonConverter"},
                                           {"offset.storage.file.filename", dir_ / "offsets"},
                                           {"offset.flush.interval.ms", "500"},
                                           {"task.shutdown.graceful.timeout.ms", "60000"}}));
  process_.emplace(Strings{project_file("scripts/server"), "connect", worker_file()});
  // The first start on a machine may download it.
  process_->wait_until(
      "Kafka Connect to start", [&] { return occurrences(process_->log(), "Kafka Connect started") > 0; }, 10min);
}

Settings Connect::source_settings(const std::string& name, const MySql& server) {
  return {{"connector.class", "io.debezium.connector.mysql.MySqlConnector"},
          {"database.hostname", "127.0.0.1"},
          {"database.port", std::to_string(server.port())},
          {"database.user", "root"},
          {"database.password", ""},
          {"database.ssl.mode", "disabled"},
          {"database.server.id", std::to_string(100'000 + free_port())},
          {"topic.prefix", name},
          {"snapshot.mode", "no_data"},
          {"snapshot.locking.mode", "none"},
          {"include.schema.changes", "false"},
          {"schema.history.internal", "io.debezium.storage.file.history.FileSchemaHistory"},
          {"schema.history.internal.file.filename", dir_ / name}};
}

void Connect::add(const std::string& name, const Settings& settings) {
  call("PUT", url_of(name) + "/config", nlohmann::json(settings).dump());
}

void Connect::wait_until_streaming(size_t count) {
  process_->wait_until(
      "Debezium to stream", [&] { return occurrences(process_->log(), "Keepalive thread is running") >= count; }, 3min);
}

void Connect::wait_until_past(const std::string& name, const std::string& position) {
  const auto is_past = [&] {
    require_healthy(name);
    const auto offsets = nlohmann::json::parse(call("GET", offsets_url(name))).at("offsets");
    if (offsets.empty()) return false;
    const auto& offset = offsets.front().at("offset");
    return offset.contains("row") && binlog::FilePosition{offset.at("file"), offset.at("pos")}.covers(
                                         binlog::FilePosition::parse(position).value());
  };
  process_->wait_until(name + " to pass " + position, is_past, 2min);
}

void Connect::stop(const std::string& name) {
  call("PUT", url_of(name) + "/stop");
  process_->wait_until(name + " to stop", [&] {
    const auto status = nlohmann::json::parse(call("GET", url_of(name) + "/status"));
    return status.at("connector").at("state") == "STOPPED" && status.at("tasks").empty();
  });
}

void Connect::require_healthy(const std::string& name) const {
  const auto status = nlohmann::json::parse(call("GET", url_of(name) + "/status"));
  for (const auto& task : status.at("tasks")) {
    if (task.at("state") == "FAILED") throw std::runtime_error(name + ": " + task.at("trace").get<std::string>());
  }
}

std::string Connect::url_of(const std::string& name) const {
  return fmt::format("http://127.0.0.1:{}/connectors/{}", port_, name);
}

}  // namespace support
