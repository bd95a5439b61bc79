#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "connector/import/rule_keys.h"

namespace connector {
namespace {

std::vector<std::string> import_booleans(ConnectSettings& connector) {
  std::vector<std::string> regexes;
  for (const std::string& name : connector.take_list({"converters"})) {
    ConnectSettings options = connector.split_off(name + '.');
    const std::string type = options.take({"type"}).value_or("");
    if (!type.ends_with(".TinyIntOneToBooleanConverter")) {
      options.refuse("type", fmt::format("{} is a Java class, which aftercommit cannot run", type));
      continue;
    }
    const std::vector<std::string> selected = take_regexes(options, {"selector"});
    std::ranges::copy(selected.empty() ? std::vector<std::string>{".*"} : selected, std::back_inserter(regexes));
    options.take_choice("length.checker", {{"true", ""}});
    options.refuse_the_rest();
  }
  return regexes;
}

}  // namespace

void import_encoding(ConnectSettings& connector, const ImportedConverter& key, const ImportedConverter& value,
                     TomlKeys& rule) {
  rule.add_literal("format", "debezium");
  rule.add("quirks", "true");
  if (value.encoding != "json") rule.add_literal("encoding", value.encoding);
  if (key.encoding != value.encoding) rule.add_literal("key_encoding", key.encoding);
  rule.add_literal("subjects", value.subjects);
  std::vector<std::string> numeric;
  if (key.has_numeric_decimals) numeric.emplace_back("key");
  if (value.has_numeric_decimals) numeric.emplace_back("value");
  rule.add_list("numeric_decimals", numeric);
  rule.add_literal("decimals", connector.take_choice("decimal.handling.mode",
                                                     {{"precise", ""}, {"double", "double"}, {"string", "string"}}));
  rule.add_literal("times", connector.take_choice("time.precision.mode", {{"adaptive_time_microseconds", ""},
                                                                          {"connect", "connect"},
                                                                          {"microseconds", "microseconds"},
                                                                          {"nanoseconds", "nanoseconds"},
                                                                          {"isostring", "iso"}}));
  rule.add_literal("unsigned_bigints",
                   connector.take_choice("bigint.unsigned.handling.mode", {{"long", ""}, {"precise", "decimal"}}));
  rule.add_literal(
      "binaries",
      connector.take_choice("binary.handling.mode",
                            {{"bytes", ""}, {"base64", "base64"}, {"base64-url-safe", "base64-url"}, {"hex", "hex"}}));
  rule.add_list("booleans", import_booleans(connector));
  const auto names = [&](const char* mode) {
    return connector.take_choice(mode, {{"none", ""}, {"avro", "avro"}, {"avro_unicode", "avro-unicode"}});
  };
  rule.add_literal("schema_names", names("schema.name.adjustment.mode"));
  const std::string field_names = names("field.name.adjustment.mode");
  rule.add_literal("field_names", connector.take_flag("sanitize.field.names", false) ? "avro" : field_names);
  if (connector.take_flag("extended.headers.enabled", true)) rule.add("context_headers", "true");
}

}  // namespace connector
