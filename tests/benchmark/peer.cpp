#include "tests/benchmark/peer.h"

#include "tests/support/connect.h"
#include "tests/support/port.h"

namespace benchmark {
namespace {

std::string write_properties(const std::string& path, const Settings& settings) {
  write_file(path, as_properties(settings));
  return path;
}

std::string as_json(const Settings& settings) {
  Strings members;
  for (const auto& [key, value] : settings) members.push_back(fmt::format(R"("{}":"{}")", key, value));
  return fmt::format("{{{}}}", fmt::join(members, ","));
}

}  // namespace

const Settings Peer::kForThroughput{{"max.batch.size", "8192"},
                                    {"max.queue.size", "32768"},
                                    {"poll.interval.ms", "10"},
                                    {"extended.headers.enabled", "false"},
                                    {"producer.override.batch.size", "1000000"},
                                    {"producer.override.linger.ms", "20"},
                                    {"producer.override.compression.type", "lz4"}};
const Settings Peer::kForLatency{{"poll.interval.ms", "1"}, {"producer.override.linger.ms", "0"}};

Peer::Peer(const Bench& bench, const std::string& database, const Peer* earlier)
    : bench_(bench), database_(database), name_(earlier != nullptr ? earlier->name_ : unique_name("n")) {
  if (earlier == nullptr) return;
  for (const char* file : {"offsets", "history"}) std::filesystem::copy_file(earlier->dir_ / file, dir_ / file);
}

Process& Peer::launch(const Settings& tuning, Delivery delivery) {
  Settings connector = connector_settings(tuning);
  const std::string address = fmt::format("http://127.0.0.1:{}", free_port());
  Settings worker{{"listeners", address}};
  if (delivery == Delivery::at_least_once) {
    worker["offset.storage.file.filename"] = dir_ / "offsets";
    return process_.emplace(java("ConnectStandalone", worker) +
                            Strings{write_properties(dir_ / "connector.properties", connector)});
  }

  // Only a distributed worker can do it.
  worker.insert({{"exactly.once.source.support", "enabled"}, {"group.id", name_}});
  for (const std::string store : {"offset", "config", "status"}) {
    worker[store + ".storage.topic"] = fmt::format("{}-{}", name_, store);
    worker[store + ".storage.replication.factor"] = "1";
    if (store != "config") worker[store + ".storage.partitions"] = "1";
  }
  connector["exactly.once.support"] = "required";
  process_.emplace(java("ConnectDistributed", worker)).wait_for_log("Finished starting connectors and tasks");
  run_tool({"curl", "--silent", "--show-error", "--fail-with-body", "--retry", "20", "--retry-all-errors",
            "--retry-delay", "1", "--noproxy", "*", "--request", "PUT", "--json", as_json(connector),
            fmt::format("{}/connectors/{}/config", address, name_)});
  return *process_;
}

Settings Peer::connector_settings(const Settings& tuning) const {
  Settings settings = tuning;
  settings.insert({{"name", name_},
                   {"connector.class", "io.debezium.connector.mysql.MySqlConnector"},
                   {"database.hostname", "127.0.0.1"},
                   {"database.port", std::to_string(bench_.mysql_port)},
                   {"database.user", "root"},
                   {"database.password", ""},
                   {"database.ssl.mode", "disabled"},
                   {"database.server.id", "424242"},
                   {"database.include.list", database_},
                   {"topic.prefix", name_},
                   {"snapshot.mode", "no_data"},
                   {"schema.history.internal.store.only.captured.databases.ddl", "true"},
                   {"schema.history.internal", "io.debezium.storage.file.history.FileSchemaHistory"},
                   {"schema.history.internal.file.filename", dir_ / "history"}});
  return settings;
}

// With the heap that Kafka's own start scripts give a worker.
Strings Peer::java(const std::string& main_class, const Settings& worker) const {
  Settings settings = worker;
  settings.insert({{"bootstrap.servers", fmt::format("127.0.0.1:{}", bench_.kafka_port)},
                   {"plugin.path", bench_.plugin_jars},
                   {"plugin.discovery", "service_load"}});
  for (const std::string part : {"key", "value"}) {
    settings[part + ".converter"] = "org.apache.kafka.connect.json.JsonConverter";
    settings[part + ".converter.schemas.enable"] = "false";
  }
  return {"java",
          "-Xms256m",
          "-Xmx2g",
          "-cp",
          bench_.connect_jars + "/*",
          "org.apache.kafka.connect.cli." + main_class,
          write_properties(dir_ / "worker.properties", settings)};
}

}  // namespace benchmark
