#include "connector/import/converters.h"

#include <fmt/format.h>

#include "base/url.h"
#include "base/words.h"
#include "connector/import/servers.h"

namespace connector {
namespace {

// Puts a login into a URL, with its password as a variable.
std::string with_login(std::string url, const std::string& user, const std::string& password) {
  const size_t scheme = url.find("://");
  if (scheme == std::string::npos) return url;
  return url.insert(scheme + 3, url_part(user) + (password.empty() ? "" : ':' + password) + '@');
}

ImportedConverter import_json(ConnectSettings& options) {
  options.ignore({"schemas.cache.size", "replace.null.with.default"});
  return {options.take_flag("schemas.enable", true) ? "connect-json" : "json",
          !options.take_choice("decimal.format", {{"BASE64", ""}, {"NUMERIC", "yes"}}).empty()};
}

ImportedConverter import_confluent(const std::string& part, ConnectSettings& options) {
  ImportedConverter avro{"avro"};
  const std::string urls = options.take_text({"schema.registry.url"}).value_or("${REGISTRY_URL}");
  avro.registry = base::trim(base::split(urls, ',').front());
  if (const auto login = options.take_text({"basic.auth.user.info", "schema.registry.basic.auth.user.info"})) {
    // One variable can hold both the user and the password.
    const size_t colon = login->find(':', login->starts_with("${") ? login->find('}') : 0);
    avro.registry = with_login(avro.registry, login->substr(0, colon),
                               colon == std::string::npos ? ""
                                                          : as_variable(options, "basic.auth.user.info",
                                                                        login->substr(colon + 1), "REGISTRY_PASSWORD"));
  } else if (const size_t at = avro.registry.rfind('@'); at != std::string::npos && avro.registry.find("${") > at) {
    avro.registry =
        base::replace_password(avro.registry, as_variable(options, "schema.registry.url", "", "REGISTRY_PASSWORD"));
  }
  const std::string strategy = part + ".subject.name.strategy";
  avro.subjects = options.take_choice(
      strategy, {{"io.confluent.kafka.serializers.subject.TopicNameStrategy", ""},
                 {"io.confluent.kafka.serializers.subject.RecordNameStrategy", "record"},
                 {"io.confluent.kafka.serializers.subject.TopicRecordNameStrategy", "topic-record"}});
  if (part == "key" && !avro.subjects.empty()) options.refuse(strategy, "a key's subject is always TOPIC-key");
  options.take_choice("use.latest.version", {{"false", ""}});
  options.take_choice("connect.meta.data", {{"true", ""}});
  if (options.has("schema.registry.ssl.truststore.location"))
    options.warn("schema.registry.ssl.truststore.location", "add ?cacertfile=, a PEM file, to the URL of `registry`");
  options.ignore({"auto.register.schemas", "basic.auth.credentials.source", "enhanced.avro.schema.support",
                  "scrub.invalid.names", "schemas.cache.config", "max.schemas.per.subject", "schema.registry.ssl.",
                  "key.subject.", "value.subject."});
  return avro;
}

ImportedConverter import_apicurio(ConnectSettings& all) {
  ConnectSettings options = all.split_off("apicurio.registry.");
  const std::string url = options.take_text({"url"}).value_or("${REGISTRY_URL}");
  const size_t api = url.find("/apis/registry/v");
  ImportedConverter avro{.encoding = "avro", .registry = url.substr(0, api) + "/apis/ccompat/v7"};
  if (api == std::string::npos)
    options.warn("url", "see that `registry` ends in /apis/ccompat/v7, and has no other API");
  if (const auto password = all.take_text({"apicurio.auth.password"})) {
    avro.registry = with_login(avro.registry, all.take_text({"apicurio.auth.username"}).value_or(""),
                               as_variable(all, "apicurio.auth.password", *password, "REGISTRY_PASSWORD"));
  }
  // From version 3 the converter has Confluent's framing by default.
  const bool is_new = url.find("/apis/registry/v3") != std::string::npos;
  const bool has_short_ids = options.take_flag("as-confluent", is_new);
  const bool has_headers = options.take_flag("headers.enabled", !is_new);
  if (options.take({"use-id"}).value_or(is_new ? "contentId" : "globalId") != "contentId" || !has_short_ids ||
      has_headers)
    options.refuse(
        "as-confluent",
        "only Confluent's framing can be carried: as-confluent=true, headers.enabled=false and use-id=contentId");
  options.ignore(
      {"auto-register", "auto-register.", "find-latest", "check-period-ms", "retry-count", "retry-backoff-ms"});
  options.refuse_the_rest();
  return avro;
}

}  // namespace

ImportedConverter import_converter(const std::string& part, ConnectSettings& connector, ConnectSettings& worker) {
  const std::string key = part + ".converter";
  ConnectSettings& owner = connector.has(key) ? connector : worker;
  if (&owner == &worker && !connector.split_off(key + '.').keys_under("").empty())
    connector.warn(key, "it is not set, so Connect ignores the connector's options for it, and so does this config");
  const std::optional<std::string> name = owner.take({key});
  if (!name) {
    connector.warn(key, "without --worker, it is taken to be Connect's own default, JSON with schemas");
    return {"connect-json"};
  }
  ConnectSettings options = owner.split_off(key + '.');
  ImportedConverter converter{"string"};
  if (name->ends_with(".JsonConverter") || *name == "JsonConverter") {
    converter = import_json(options);
  } else if (*name == "io.confluent.connect.avro.AvroConverter") {
    converter = import_confluent(part, options);
  } else if (*name == "io.apicurio.registry.utils.converter.AvroConverter") {
    converter = import_apicurio(options);
  } else if (!name->ends_with("StringConverter")) {
    owner.refuse(key, fmt::format("{} is none of JsonConverter, StringConverter and AvroConverter", *name));
    return {"json"};
  }
  // Many files have these beside a converter that does not read them.
  options.ignore({"schemas.enable", "schema.registry.url", "converter.type"});
  options.refuse_the_rest();
  return converter;
}

}  // namespace connector
