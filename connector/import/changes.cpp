#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/letter_case.h"
#include "base/regex.h"
#include "base/words.h"
#include "connector/import/rule_keys.h"

namespace connector {
namespace {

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

// Of two masks that match a column, Debezium takes the first in this order, as `masks` does.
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

}  // namespace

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
