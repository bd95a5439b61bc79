#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/letter_case.h"
#include "base/regex.h"
#include "base/words.h"
#include "connector/import/rule_keys.h"

namespace connector {
namespace {

std::vector<std::string> take_regexes(ConnectSettings& settings, std::initializer_list<std::string> keys) {
  std::vector<std::string> regexes = settings.take_list(keys);
  for (std::string& regex : regexes) regex = import_regex(settings, *keys.begin(), regex);
  return regexes;
}

TomlKeys regex_pattern(const std::string& table, const std::string& database) {
  TomlKeys pattern;
  pattern.add_literal("regex", table);
  pattern.add_literal("database", database);
  return pattern;
}

void import_tables(ConnectSettings& connector, TomlKeys& rule) {
  const std::string databases =
      fmt::to_string(fmt::join(take_regexes(connector, {"database.include.list", "database.whitelist"}), "|"));
  std::vector<TomlKeys> tables;
  for (const std::string& table : take_regexes(connector, {"table.include.list", "table.whitelist"}))
    tables.push_back(regex_pattern(table, databases));
  if (tables.empty()) tables.push_back(regex_pattern("", databases.empty() ? ".*" : databases));
  rule.add_tables("tables", tables);

  std::vector<TomlKeys> exceptions;
  for (const std::string& database : take_regexes(connector, {"database.exclude.list", "database.blacklist"}))
    exceptions.push_back(regex_pattern("", database));
  for (const std::string& table : take_regexes(connector, {"table.exclude.list", "table.blacklist"}))
    exceptions.push_back(regex_pattern(table, ""));
  rule.add_tables("except", exceptions);
}

// TABLE:COLUMN,COLUMN;TABLE:COLUMN
std::vector<std::string> import_key_columns(ConnectSettings& connector) {
  const std::string key = "message.key.columns";
  const std::string text = connector.take({key}).value_or("");
  std::vector<std::string> regexes;
  for (const std::string_view entry : base::split(text, ';')) {
    const size_t colon = entry.find(':');
    if (colon == std::string_view::npos && !base::trim(entry).empty()) connector.refuse(key, "it is not TABLE:COLUMNS");
    if (colon == std::string_view::npos) continue;
    for (const std::string_view column : base::split(entry.substr(colon + 1), ','))
      regexes.push_back(
          import_regex(connector, key, fmt::format("{}.{}", base::trim(entry.substr(0, colon)), base::trim(column))));
  }
  return regexes;
}

// Of two that match a column Debezium takes the first in this order, as `masks` does.
std::vector<TomlKeys> import_masks(ConnectSettings& connector) {
  struct Form {
    const char* regex;  // of the key, after `column.`
    const char* ours;
    const char* hash_version;
  };
  constexpr std::array<Form, 4> kForms{{{R"(truncate\.to\.(\d{1,9})\.chars())", "length", nullptr},
                                        {R"(mask\.with\.(\d{1,9})\.chars())", "stars", nullptr},
                                        {R"(mask\.hash\.([^.]+)\.with\.salt\.(.+))", "hash", "1"},
                                        {R"(mask\.hash\.v2\.([^.]+)\.with\.salt\.(.+))", "hash", "2"}}};
  std::vector<TomlKeys> masks;
  for (const Form& form : kForms) {
    const base::Regex regex(form.regex, base::Regex::Case::exact, "");
    for (const std::string& key : connector.keys_under("column.")) {
      if (!regex.matches(key)) continue;
      const std::vector<std::string> columns = take_regexes(connector, {"column." + key});
      if (columns.empty()) continue;
      TomlKeys& mask = masks.emplace_back();
      mask.add_list("columns", columns);
      const std::string argument = regex.replace(key, "$1");
      mask.add(form.ours, form.hash_version != nullptr ? toml_literal(argument) : std::to_string(std::stoul(argument)));
      mask.add_literal("salt", regex.replace(key, "$2"));
      if (form.hash_version != nullptr) mask.add("hash_version", form.hash_version);
    }
  }
  return masks;
}

void import_operations(ConnectSettings& connector, bool is_flattened, TomlKeys& rule) {
  std::vector<std::string> skipped = connector.take_list({"skipped.operations"});
  if (skipped.empty()) skipped = {"t"};
  const auto is_sent = [&](const char* letter) {
    return std::ranges::count(skipped, letter, [](const std::string& each) { return base::lower_case(each); }) == 0;
  };
  std::vector<std::string> sent;
  for (const auto& [letter, name] : {std::pair("c", "insert"), std::pair("u", "update"), std::pair("d", "delete")}) {
    if (is_sent(letter)) sent.emplace_back(name);
  }
  if (sent.empty()) connector.refuse("skipped.operations", "a rule must send inserts, updates or deletes");
  if (sent.size() < 3) rule.add_list("on", sent);
  if (!is_sent("t") || is_flattened) rule.add("truncate", "false");
}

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

void import_changes(ConnectSettings& connector, const ImportedTransforms& transforms, TomlKeys& rule) {
  import_tables(connector, rule);
  import_operations(connector, transforms.flatten.has_value(), rule);
  rule.add_list("unlogged", {"cascades", "partitions", "swaps"});
  rule.add_list("keys", import_key_columns(connector));
  rule.add_list("include_columns", take_regexes(connector, {"column.include.list", "column.whitelist"}));
  rule.add_list("exclude_columns", take_regexes(connector, {"column.exclude.list", "column.blacklist"}));
  rule.add_tables("masks", import_masks(connector));
  if (transforms.flatten) rule.add("flatten", transforms.flatten->as_inline_table());
  const bool has_tombstones = connector.take_flag("tombstones.on.delete", true) && transforms.keeps_tombstones;
  if (has_tombstones == transforms.flatten.has_value()) rule.add("tombstones", has_tombstones ? "true" : "false");
  rule.add_tables("routes", transforms.routes);
}

}  // namespace connector
