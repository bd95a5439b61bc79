// Real Debezium is the oracle: each connector and its imported config follow the same writes.

#include <array>
#include <regex>

#include "tests/server/debezium/imported.h"

namespace {

using namespace support;

const std::string kUnwrap = "io.debezium.transforms.ExtractNewRecordState";
const std::string kLogicalRouter = "io.debezium.transforms.ByLogicalTableRouter";
const std::string kStrings = "org.apache.kafka.connect.storage.StringConverter";

Settings transform(const std::string& name, const std::string& type, const Settings& options = {}) {
  Settings settings{{"transforms", name}, {fmt::format("transforms.{}.type", name), type}};
  for (const auto& [key, value] : options) settings[fmt::format("transforms.{}.{}", name, key)] = value;
  return settings;
}

// NAME stands for the connector's own topic.prefix.
Settings outbox_router(const Settings& options = {}) {
  return Settings{{"table.include.list", "shop.outbox"}} +
         transform("outbox", "io.debezium.transforms.outbox.EventRouter",
                   Settings{{"route.topic.replacement", "NAME.${routedByValue}"}} + options);
}

// Each captures `outbox`, whose rows come last.
std::map<std::string, Settings> connectors_to_compare(const Registry& registry) {
  const Settings avro =
      converters("io.apicurio.registry.utils.converter.AvroConverter", {{"apicurio.registry.url", registry.own_url()},
                                                                        {"apicurio.registry.auto-register", "true"},
                                                                        {"apicurio.registry.as-confluent", "true"},
                                                                        {"apicurio.registry.headers.enabled", "false"},
                                                                        {"apicurio.registry.use-id", "contentId"}});
  const Settings shards{{"topic.regex", R"((.*)\.order_\d+)"}, {"topic.replacement", "$1.order"}};
  return {
      {"schemas", {}},
      {"bare", kBareJson + Settings{{"extended.headers.enabled", "false"}}},
      {"avro", avro},
      {"modes",
       {{"decimal.handling.mode", "string"},
        {"time.precision.mode", "connect"},
        {"bigint.unsigned.handling.mode", "precise"},
        {"binary.handling.mode", "hex"},
        {"key.converter", kStrings}}},
      {"avro_modes", avro + Settings{{"decimal.handling.mode", "double"},
                                     {"time.precision.mode", "connect"},
                                     {"bigint.unsigned.handling.mode", "precise"},
                                     {"binary.handling.mode", "base64"},
                                     {"schema.name.adjustment.mode", "avro_unicode"},
                                     {"field.name.adjustment.mode", "avro_unicode"}}},
      {"micros", kBareJson + Settings{{"time.precision.mode", "microseconds"},
                                      {"binary.handling.mode", "base64-url-safe"},
                                      {"value.converter.decimal.format", "NUMERIC"},
                                      {"tombstones.on.delete", "false"}}},
      {"nanos",
       {{"time.precision.mode", "nanoseconds"},
        {"skipped.operations", "d,t"},
        {"converters", "flag"},
        {"flag.type", "io.debezium.connector.binlog.converters.TinyIntOneToBooleanConverter"}}},
      {"iso", {{"time.precision.mode", "isostring"}, {"skipped.operations", "u,t"}}},
      {"columns",
       {{"table.include.list", R"(SHOP\.(customer|outbox),shop.order_\d{1\,2})"},
        {"column.exclude.list", "shop.customer.secret,.*customer_id"},
        {"column.mask.with.3.chars", "shop.customer.(phone|age)"},
        {"column.truncate.to.4.chars", "shop.customer.note"},
        {"column.mask.hash.SHA-256.with.salt.pepper", "shop.customer.email"},
        {"column.mask.hash.v2.MD5.with.salt.pepper", "shop.outbox.type"}}},
      {"keys",
       kBareJson +
           Settings{{"table.exclude.list", ".*kinds,.*defaults"},
                    {"column.include.list",
                     R"(shop.customer.(id|email),shop\.(order_.|line|outbox|keyless|prefixed|inline_unique)\..*)"},
                    {"message.key.columns", "shop.order_.:customer_id,id;shop.keyless:b"}}},
      {"flat", transform("unwrap", kUnwrap)},
      {"flat_avro", avro + transform("unwrap", kUnwrap, {{"add.fields", "op,table"}})},
      {"rewritten", kBareJson + transform("unwrap", kUnwrap,
                                          {{"delete.tombstone.handling.mode", "rewrite-with-tombstone"},
                                           {"add.fields", "op,source.ts_ms,table:origin,snapshot"},
                                           {"add.headers", "op,db,source.pos"},
                                           {"add.headers.prefix", "x_"}})},
      {"renamed", kBareJson +
                      transform("unwrap", kUnwrap, {{"delete.tombstone.handling.mode", "delete-to-tombstone"}}) +
                      transform("route", "org.apache.kafka.connect.transforms.RegexRouter",
                                {{"regex", R"(([^.]+)\.([^.]+)\.(?<table>[^.]+))"}, {"replacement", "$1.${table}"}}) +
                      Settings{{"transforms", "unwrap,route"}}},
      {"logical", transform("shards", kLogicalRouter, shards)},
      {"flat_logical", transform("unwrap", kUnwrap, {{"delete.tombstone.handling.mode", "drop"}}) +
                           transform("shards", kLogicalRouter,
                                     shards + Settings{{"key.field.name", "shard"},
                                                       {"key.field.regex", R"(.*_(\d+))"},
                                                       {"key.field.replacement", "$1"}}) +
                           Settings{{"transforms", "unwrap,shards"}}},
      {"outbox", outbox_router({{"table.fields.additional.placement", "type:header"}})},
      {"outbox_expanded", kBareJson + outbox_router({{"table.expand.json.payload", "true"},
                                                     {"route.tombstone.on.empty.payload", "true"}})},
      {"outbox_enveloped", kBareJson + outbox_router({{"table.fields.additional.placement",
                                                       "type:envelope:eventType,aggregatetype:header:kind"}})},
      {"outbox_strings", converters(kStrings) + outbox_router()},
      {"outbox_avro", avro + outbox_router()},
  };
}

Strings statements_in(const std::string& file) {
  const std::string text =
      std::regex_replace(read_file(project_file("tests/server/debezium/" + file)), std::regex("--.*\n"), "");
  Strings statements;
  for (size_t start = 0, end = 0; (end = text.find(";\n", start)) != std::string::npos; start = end + 2)
    statements.push_back(text.substr(start, end - start));
  return statements;
}

// The same statement for the copy whose DDL is in the log; empty if it is about another table.
std::string on_logged_copy(const std::string& statement) {
  const std::string copy = std::regex_replace(statement, std::regex(R"(\b(kinds|defaults)\b)"), "logged_$1");
  return copy == statement ? "" : copy;
}

void write_everything(MySql& server) {
  for (const std::string& statement : statements_in("tables.sql")) {
    if (!on_logged_copy(statement).empty()) server.sql(on_logged_copy(statement));
  }
  for (const std::string& statement : statements_in("writes.sql")) {
    server.sql(statement);
    if (!on_logged_copy(statement).empty()) server.sql(on_logged_copy(statement));
  }
}

void blank(std::string& text, std::string_view before, char end) {
  const size_t start = text.rfind(before);
  if (start != std::string::npos)
    text.erase(start + before.size(), text.find(end, start + before.size()) - start - before.size());
}

// All of a message but the clock, the program's version, and the headers that only aftercommit adds.
std::string comparable(Message message, bool is_outbox, Registry& registry) {
  if (message.value && message.value->starts_with('\0'))
    message.value = fmt::format("schema {} {}", schema_id_in(*message.value), registry.decode(*message.value));
  if (message.value && message.value->find(R"("transaction":null)") != std::string::npos) {
    blank(*message.value, R"("source":{"version":")", '"');
    blank(*message.value, R"(,"ts_ms":)", '}');
  }
  if (message.headers.contains("__debezium.context.runId")) message.headers["__debezium.context.runId"] = "a run";
  for (const char* own : {is_outbox ? "position" : "id", "committed_at"}) message.headers.erase(own);
  if (message.headers.contains("type") && message.headers["type"] == "Outbox") message.headers.erase("type");
  message.topic.clear();
  message.key = testing::PrintToString(message.key);
  return testing::PrintToString(message);
}

void expect_same_topics(const std::string& name, bool is_outbox, Registry& registry) {
  const Kafka& kafka = shared_kafka();
  Strings theirs = kafka.topics(name + '.');
  Strings ours = kafka.topics("ours." + name + '.');
  for (std::string& topic : ours) topic.erase(0, topic.find('.') + 1);
  ASSERT_FALSE(theirs.empty());
  ASSERT_EQ(ours, theirs);
  for (const std::string& topic : theirs) {
    const Messages wanted = kafka.read(topic);
    // A transaction's markers can follow its commit by a moment.
    Messages found;
    within(10s, [&] { return (found = kafka.read("ours." + topic)).size() >= wanted.size(); });
    EXPECT_EQ(found.size(), wanted.size()) << topic;
    // Messages without a key go to any partition.
    std::array<Strings, 2> sides;
    for (size_t side = 0; side < 2; ++side) {
      for (Message message : side == 0 ? found : wanted) {
        if (message.key.empty()) message.partition = 0;
        sides.at(side).push_back(comparable(message, is_outbox, registry));
      }
      if (!wanted.empty() && wanted.front().key.empty()) std::ranges::sort(sides.at(side));
    }
    const auto [our, their] = std::ranges::mismatch(sides[0], sides[1]);
    if (our != sides[0].end() && their != sides[1].end())
      ADD_FAILURE() << topic << "\nours:   " << *our << "\ntheirs: " << *their;
  }
}

TEST(Debezium, SendsWhatAnImportedConfigDoes) {
  MySql server(kGtids);
  server.sql({"CREATE DATABASE shop", "USE shop"});
  for (const std::string& statement : statements_in("tables.sql")) server.sql(statement);
  Registry registry;
  Connect connect(shared_kafka());

  const std::string run = unique_name("c") + '_';
  std::map<std::string, Imported> imported;
  for (auto [label, settings] : connectors_to_compare(registry)) {
    const std::string name = run + label;
    for (auto& [key, value] : settings) {
      if (value.starts_with("NAME")) value.replace(0, 4, name);
    }
    settings = connect.source_settings(name, server) + settings +
               Settings{{"database.include.list", "shop"},
                        {"topic.creation.default.partitions", "3"},
                        {"topic.creation.default.replication.factor", "1"}};
    connect.add(name, settings);
    imported.try_emplace(name, connect, settings, Strings(), "topic_prefix = 'ours.'\n").first->second.catch_up();
  }
  connect.wait_until_streaming(imported.size());

  write_everything(server);
  const std::string last = server.file_position();
  server.sql("INSERT INTO outbox VALUES ('last', 'order', '1', 'Done', '{}')");
  for (const auto& [name, config] : imported) {
    SCOPED_TRACE(config.toml);
    connect.wait_until_past(name, last);
    config.catch_up();
    expect_same_topics(name, occurrences(config.toml, "[[outbox]]") > 0, registry);
  }
}

}  // namespace
