#include "connector/import/servers.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/letter_case.h"
#include "base/regex.h"
#include "base/url.h"
#include "base/words.h"

namespace connector {
namespace {

bool is_one_variable(std::string_view text) { return text.starts_with("${") && text.find('}') + 1 == text.size(); }

// A task's producer has the worker's `producer.` settings, unless the connector overrides them.
class ProducerSettings {
 public:
  ProducerSettings(ConnectSettings& connector, ConnectSettings& worker) : connector_(connector), worker_(worker) {}

  std::optional<std::string> take(const std::string& key) {
    const std::optional<std::string> own = connector_.take_text({"producer.override." + key});
    return own ? own : worker_.take_text({"producer." + key, key});
  }

 private:
  ConnectSettings& connector_;
  ConnectSettings& worker_;
};

std::optional<std::string> jaas_option(const std::string& jaas, const char* name) {
  const base::Regex option(fmt::format(R"x((?s).*\b{}\s*=\s*(?:"([^"]*)"|'([^']*)').*)x", name),
                           base::Regex::Case::exact, name);
  return option.matches(jaas) ? std::optional(option.replace(jaas, "$1$2")) : std::nullopt;
}

TomlKeys import_client_options(ConnectSettings& connector, ProducerSettings& producer) {
  TomlKeys options;
  for (const char* key : {"security.protocol", "sasl.mechanism", "compression.type"}) {
    if (const auto value = producer.take(key)) options.add(key, toml_text(*value));
  }
  if (const auto jaas = producer.take("sasl.jaas.config")) {
    const auto user = jaas_option(*jaas, "username");
    const auto password = jaas_option(*jaas, "password");
    if (user) options.add("sasl.username", toml_text(*user));
    if (password)
      options.add("sasl.password", toml_text(as_variable(connector, "sasl.jaas.config", *password, "KAFKA_PASSWORD")));
    if (!user || !password) connector.warn("sasl.jaas.config", "give [sink] this login in `options`, or as `token`");
  }
  const bool is_pem = base::lower_case(producer.take("ssl.truststore.type").value_or("")) == "pem";
  if (const auto store = producer.take("ssl.truststore.location")) {
    options.add("ssl.ca.location", toml_text(is_pem ? *store : "${KAFKA_CA_FILE}"));
    if (!is_pem) connector.warn("ssl.truststore.location", "put its certificates in a PEM file, and set KAFKA_CA_FILE");
  }
  if (producer.take("ssl.keystore.location"))
    connector.warn("ssl.keystore.location",
                   "add ssl.certificate.location and ssl.key.location, as PEM files, to `options`");
  for (const char* key : {"partitioner.class", "partitioner.ignore.keys", "interceptor.classes"}) {
    const auto value = producer.take(key);
    if (value && *value != "false" && !value->ends_with(".DefaultPartitioner"))
      connector.refuse(key, "aftercommit partitions by the key's bytes, and runs no Java classes");
  }
  connector.ignore({"producer.override.", "consumer.override.", "admin.override."});
  return options;
}

TomlKeys import_new_topics(ConnectSettings& connector) {
  ConnectSettings defaults = connector.split_off("topic.creation.default.");
  TomlKeys topics;
  for (const std::string& key : defaults.keys_under("")) {
    const std::string value = defaults.take({key}).value_or("-1");
    const bool is_count = key == "partitions" || key == "replication.factor";
    if (!is_count) topics.add(key, toml_literal(value));
    if (!is_count || value == "-1") continue;
    if (value.find_first_not_of("0123456789") != std::string::npos)
      throw base::ConfigError(fmt::format("topic.creation.default.{} is not a number", key), "correct it");
    topics.add(key == "partitions" ? key : "replicas", value);
  }
  connector.ignore({"topic.creation.enable"});
  return topics;
}

}  // namespace

std::string as_variable(ConnectSettings& settings, const std::string& key, const std::string& secret,
                        const char* variable) {
  if (is_one_variable(secret)) return secret;
  settings.warn(key, fmt::format("set the environment variable {} to this password", variable));
  return fmt::format("${{{}}}", variable);
}

std::string url_part(const std::string& text) { return is_one_variable(text) ? text : base::percent_encode(text); }

TomlKeys import_source(ConnectSettings& connector) {
  const auto host = connector.take_text({"database.hostname"});
  const auto user = connector.take_text({"database.user"});
  if (!host || !user) {
    throw base::ConfigError(fmt::format("the connector has no {}", host ? "database.user" : "database.hostname"),
                            "give its whole config, as GET /connectors/NAME/config answers");
  }
  const bool is_ipv6 = host->find(':') != std::string::npos && host->find_first_of("[$") == std::string::npos;
  std::string url = fmt::format("mysql://{}@{}:{}", url_part(*user), is_ipv6 ? '[' + *host + ']' : *host,
                                connector.take_text({"database.port"}).value_or("3306"));
  const std::string mode = connector.take_choice("database.ssl.mode", {{"preferred", ""},
                                                                       {"disabled", "DISABLED"},
                                                                       {"required", "REQUIRED"},
                                                                       {"verify_ca", "VERIFY_CA"},
                                                                       {"verify_identity", "VERIFY_IDENTITY"}});
  if (!mode.empty()) url += "?ssl-mode=" + mode;
  if (mode.starts_with("VERIFY")) {
    url += "&ssl-ca=${MYSQL_CA_FILE}";
    connector.warn("database.ssl.mode", "put the server's authority in a PEM file, and set MYSQL_CA_FILE");
  }
  if (connector.has("database.ssl.keystore"))
    connector.warn("database.ssl.keystore", "add ssl-cert and ssl-key, as PEM files, to the source's URL");
  TomlKeys source;
  source.add("url", toml_text(url));
  if (const auto password = connector.take_text({"database.password"}))
    source.add("password", toml_text(as_variable(connector, "database.password", *password, "MYSQL_PASSWORD")));
  return source;
}

TomlKeys import_sink(ConnectSettings& connector, ConnectSettings& worker, const std::string& registry) {
  ProducerSettings producer(connector, worker);
  std::optional<std::string> brokers = producer.take("bootstrap.servers");
  if (!brokers) {
    brokers = connector.take_text(
        {"schema.history.internal.kafka.bootstrap.servers", "database.history.kafka.bootstrap.servers"});
    connector.warn("bootstrap.servers", brokers ? "without --worker, the brokers are those of the schema history"
                                                : "give --worker, or set the environment variable KAFKA_BROKERS");
  }
  const std::string list = brokers.value_or("${KAFKA_BROKERS}");
  std::vector<std::string_view> addresses = base::split(list, ',');
  for (std::string_view& address : addresses) {
    address = base::trim(address);
    if (const size_t scheme = address.find("://"); scheme != std::string_view::npos) address.remove_prefix(scheme + 3);
  }
  TomlKeys sink;
  sink.add("url", toml_text(fmt::format("kafka://{}", fmt::join(addresses, ","))));
  if (!registry.empty()) sink.add("registry", toml_text(registry));
  if (const TomlKeys options = import_client_options(connector, producer); !options.empty())
    sink.add("options", options.as_inline_table());
  if (const TomlKeys topics = import_new_topics(connector); !topics.empty())
    sink.add("new_topics", topics.as_inline_table());
  return sink;
}

}  // namespace connector
