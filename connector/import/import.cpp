#include "connector/import/import.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/printable.h"
#include "connector/import/connect_file.h"
#include "connector/import/offset.h"
#include "connector/import/rule_keys.h"
#include "connector/import/servers.h"

namespace connector {
namespace {

void require_mysql_connector(ConnectSettings& connector, const std::string& file) {
  const std::string name = connector.take({"connector.class"}).value_or("");
  if (name == "io.debezium.connector.mysql.MySqlConnector" || name == "MySqlConnector" || name == "MySql") return;
  throw base::ConfigError(fmt::format("{}: connector.class is {}, and not Debezium's MySqlConnector", file,
                                      name.empty() ? "missing" : name),
                          "give the connector's JSON or properties first, and the worker's file after --worker");
}

// Returns whether the rule has a snapshot.
bool import_start(ConnectSettings& connector, const std::string& position, TomlKeys& source) {
  if (!position.empty()) {
    source.add_literal("start", position);
    connector.ignore({"snapshot."});
    return false;
  }
  const std::string mode = connector.take_choice("snapshot.mode", {{"initial", "scan"},
                                                                   {"when_needed", "scan"},
                                                                   {"no_data", "now"},
                                                                   {"schema_only", "now"},
                                                                   {"recovery", "now"},
                                                                   {"schema_only_recovery", "now"},
                                                                   {"never", "earliest"}});
  if (mode == "earliest") source.add_literal("start", mode);
  if (mode != "scan") connector.ignore({"snapshot."});
  return mode == "scan";
}

void note_side_topics(ConnectSettings& connector) {
  if (connector.take_flag("include.schema.changes", true))
    connector.warn("include.schema.changes", "the topic of schema changes will get no more messages");
  if (connector.take({"heartbeat.interval.ms"}).value_or("0") != "0")
    connector.warn("heartbeat.interval.ms", "the topic of heartbeats will get no more messages");
  if (connector.take({"signal.data.collection", "signal.kafka.topic"}))
    connector.warn("signal.data.collection", "signals are not read; `aftercommit backfill` asks for a snapshot");
  if (connector.take({"notification.enabled.channels"}))
    connector.warn("notification.enabled.channels", "no notifications will be sent");
}

// What only tunes Debezium, or tells it how to fail; and what changes messages only if it is not as by default.
void pass_over_the_harmless(ConnectSettings& connector) {
  connector.ignore({"name",
                    "tasks.max",
                    "database.",
                    "driver.",
                    "schema.history.internal",
                    "schema.history.internal.",
                    "max.batch.size",
                    "max.queue.size",
                    "max.queue.size.in.bytes",
                    "poll.interval.ms",
                    "connect.",
                    "errors.",
                    "retriable.",
                    "snapshot.locking.mode",
                    "snapshot.lock.timeout.ms",
                    "snapshot.fetch.size",
                    "snapshot.max.threads",
                    "snapshot.delay.ms",
                    "snapshot.new.tables",
                    "snapshot.tables.order.by.row.count",
                    "streaming.delay.ms",
                    "min.row.count.to.stream.results",
                    "binlog.buffer.size",
                    "incremental.snapshot.",
                    "read.only",
                    "signal.",
                    "notification.",
                    "heartbeat.",
                    "topic.heartbeat.prefix",
                    "topic.cache.size",
                    "custom.metric.tags",
                    "exactly.once.support",
                    "transaction.boundary",
                    "transaction.boundary.",
                    "offset.",
                    "offsets.storage.topic",
                    "config.action.reload",
                    "config.providers",
                    "config.providers.",
                    "event.",
                    "inconsistent.schema.handling.mode",
                    "enable.time.adjuster",
                    "use.nongraceful.disconnect",
                    "gtid.new.channel.position",
                    "openlineage."});
  for (const char* key :
       {"include.query", "provide.transaction.metadata", "skip.messages.without.change", "include.schema.comments"})
    connector.take_choice(key, {{"false", ""}});
  connector.take_choice("table.ignore.builtin", {{"true", ""}});
  connector.take_choice("topic.delimiter", {{".", ""}});
  connector.take_choice("topic.naming.strategy", {{"io.debezium.schema.DefaultTopicNamingStrategy", ""}});
}

std::string registry_of(ConnectSettings& connector, const ImportedConverter& key, const ImportedConverter& value) {
  if (!key.registry.empty() && !value.registry.empty() && key.registry != value.registry)
    connector.refuse("key.converter", "keys and values must have one registry");
  return value.registry.empty() ? key.registry : value.registry;
}

}  // namespace

ImportedConfig import_connector(const std::string& connector_file, const std::string& worker_file,
                                const std::string& offset, const std::stop_token& stop) {
  ImportedConfig imported;
  const Properties worker_values = worker_file.empty() ? Properties() : read_connect_file(worker_file, "--worker");
  ConnectSettings worker(worker_values, worker_values, imported.notes);
  ConnectSettings connector(read_connect_file(connector_file, "CONNECTOR"), worker_values, imported.notes);
  require_mysql_connector(connector, connector_file);
  const auto name = connector.take({"topic.prefix", "database.server.name"});
  if (!name) throw base::ConfigError(connector_file + " has no topic.prefix", "give the connector's whole config");

  TomlKeys source = import_source(connector);
  const bool has_snapshot = import_start(connector, offset.empty() ? "" : import_offset(offset, *name, stop), source);
  const ImportedConverter key = import_converter("key", connector, worker);
  const ImportedConverter value = import_converter("value", connector, worker);
  (connector.has("header.converter") ? connector : worker)
      .take_choice("header.converter", {{"org.apache.kafka.connect.storage.SimpleHeaderConverter", ""}});
  const TomlKeys sink = import_sink(connector, worker, registry_of(connector, key, value));

  ImportedTransforms transforms = import_transforms(connector);
  TomlKeys rule;
  transforms.outbox ? import_outbox(connector, *transforms.outbox, value.encoding, rule)
                    : import_changes(connector, transforms, rule);
  if (value.encoding == "string" && !transforms.outbox)
    connector.refuse("value.converter", "StringConverter can be carried only for a key, or for an outbox's payload");
  rule.add("snapshot", has_snapshot ? "true" : "false");
  import_encoding(connector, key, value, rule);
  note_side_topics(connector);
  pass_over_the_harmless(connector);
  connector.refuse_the_rest();

  for (const std::string& note : imported.notes.uncarried)
    imported.toml += "# Not carried: " + base::printable(note) + '\n';
  imported.toml +=
      fmt::format("name = {}\n\n[source]\n{}\n[sink]\n{}\n[[{}]]\n{}", toml_literal(*name), source.as_lines(),
                  sink.as_lines(), transforms.outbox ? "outbox" : "changes", rule.as_lines());
  return imported;
}

}  // namespace connector
