#include "connector/config/encoding_parser.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/digest.h"
#include "base/words.h"

namespace connector {
namespace {

constexpr uint64_t kMostStars = 65'535;
// The keys that make sense only with Debezium's types.
constexpr std::array kTypeKeys{"decimals",         "numeric_decimals", "times",  "binaries",
                               "unsigned_bigints", "booleans",         "quirks", "expand"};

template <typename Choice>
void read_choice(const Setting& table, std::string_view key, const std::vector<std::string>& names, Choice& choice) {
  if (const Setting* setting = table.find(key))
    choice = static_cast<Choice>(base::choose(setting->text(), names, setting->subject()));
}

void read_flag(const Setting& table, std::string_view key, bool& flag) {
  if (const Setting* setting = table.find(key)) flag = setting->flag();
}

std::string text_or(const Setting& table, std::string_view key, const char* otherwise) {
  const Setting* setting = table.find(key);
  return setting != nullptr ? setting->text() : otherwise;
}

std::span<const Setting> items_at(const Setting& table, std::string_view key) {
  const Setting* list = table.find(key);
  return list != nullptr ? list->items() : std::span<const Setting>();
}

std::vector<ColumnRegex> column_regexes(std::span<const Setting> items) {
  std::vector<ColumnRegex> regexes;
  for (const Setting& item : items)
    regexes.push_back({{item.text(), base::Regex::Case::any, item.subject()}, item.origin});
  return regexes;
}

size_t parse_count(const Setting& setting) {
  const uint64_t count = setting.scalar() == "0" ? 0 : setting.positive_number();
  if (setting.key == "stars" && count > kMostStars)
    setting.fail("is too large", fmt::format("write at most {}", kMostStars));
  return count;
}

Mask parse_mask(const Setting& table) {
  table.allow_only({"columns", "stars", "length", "hash", "salt", "hash_version"});
  Mask mask{column_regexes(table.require("columns", R"(['shop\.customer\.phone'])").some_items())};
  const std::array kinds{table.find("stars"), table.find("length"), table.find("hash")};
  if (std::ranges::count(kinds, nullptr) != 2)
    table.fail("needs exactly one of `stars`, `length` and `hash`", "write stars = 8, for instance");
  const auto chosen = std::ranges::find_if(kinds, [](const Setting* kind) { return kind != nullptr; });
  mask.kind = static_cast<Mask::Kind>(chosen - kinds.begin());
  if (mask.kind != Mask::Kind::hash) {
    mask.count = parse_count(**chosen);
    return mask;
  }
  mask.algorithm = (*chosen)->text();
  if (!base::Digest::named(mask.algorithm)) (*chosen)->fail("is not a known hash", R"(write hash = "SHA-256")");
  mask.salt = table.require("salt", R"("${MASK_SALT}")").text();
  if (const Setting* version = table.find("hash_version"))
    mask.hashes_java_object = base::choose(version->scalar(), {"1", "2"}, version->subject()) == 0;
  return mask;
}

// `source.ts_ms`, or `op:operation` for another name.
std::vector<Flatten::Addition> parse_additions(const Setting& table, const char* key, const char* prefix_key) {
  const std::string prefix = text_or(table, prefix_key, "__");
  std::vector<Flatten::Addition> additions;
  for (const Setting& item : items_at(table, key)) {
    const std::string text = item.text();
    const std::vector<std::string_view> sides = base::split(text, ':');
    std::string name(base::trim(sides.back()));
    if (sides.size() > 2 || name.empty())
      item.fail("is not MEMBER or MEMBER:NAME", R"(write "op" or "source.table:table")");
    if (sides.size() == 1) std::ranges::replace(name, '.', '_');
    additions.push_back({std::string(base::trim(sides.front())), prefix + name, item.origin});
  }
  return additions;
}

std::optional<Flatten> parse_flatten(const Setting& setting) {
  if (setting.kind != Setting::Kind::table) return setting.flag() ? std::optional(Flatten()) : std::nullopt;
  setting.allow_only({"deletes", "fields", "headers", "field_prefix", "header_prefix"});
  Flatten flatten{.fields = parse_additions(setting, "fields", "field_prefix"),
                  .headers = parse_additions(setting, "headers", "header_prefix")};
  read_choice(setting, "deletes", {"tombstone", "null", "drop", "rewrite"}, flatten.deletes);
  return flatten;
}

std::string parse_replacement_of(const base::Regex& regex, const Setting& setting) {
  regex.require_replacement(setting.text(), setting.subject());
  return setting.text();
}

Route parse_route(const Setting& table) {
  table.allow_only({"regex", "topic", "renames", "key_field", "key_regex", "key_value"});
  const Setting& regex = table.require("regex", R"('(.*)_\d+')");
  Route route{{regex.text(), base::Regex::Case::exact, regex.subject()}};
  route.topic = parse_replacement_of(route.regex, table.require("topic", R"("$1")"));
  read_choice(table, "renames", {"none", "key", "both"}, route.renames);
  route.key_field = text_or(table, "key_field", "");
  if (const Setting* key_regex = table.find("key_regex")) {
    route.key_regex.emplace(key_regex->text(), base::Regex::Case::exact, key_regex->subject());
    route.key_value = parse_replacement_of(*route.key_regex, table.require("key_value", R"("$1")"));
  }
  return route;
}

Transforms parse_transforms(const Setting& table) {
  Transforms transforms{column_regexes(items_at(table, "keys")), column_regexes(items_at(table, "include_columns")),
                        column_regexes(items_at(table, "exclude_columns"))};
  for (const Setting& mask : items_at(table, "masks")) transforms.masks.push_back(parse_mask(mask));
  for (const Setting& route : items_at(table, "routes")) transforms.routes.push_back(parse_route(route));
  if (const Setting* flatten = table.find("flatten")) transforms.flatten = parse_flatten(*flatten);
  transforms.tombstones = !transforms.flatten;
  read_flag(table, "tombstones", transforms.tombstones);
  return transforms;
}

void parse_format(const Setting& table, const RuleConfig& rule, EncodingConfig& encoding) {
  const std::vector<std::string> names{"json", "connect-json", "avro", "string"};
  read_choice(table, "format", {"json", "debezium"}, encoding.debezium);
  read_choice(table, "encoding", names, encoding.value);
  // An event's key is text, unless the event stands in for Debezium's outbox router.
  encoding.key = rule.is_changes() || encoding.debezium ? encoding.value : Encoding::string;
  read_choice(table, "key_encoding", names, encoding.key);
  if (encoding.value == Encoding::string && (rule.is_changes() || rule.fields))
    table.find("encoding")->fail("is string, which suits only a key or a `payload`", R"(write "json")");

  const bool has_plain_key = encoding.key == Encoding::string || (rule.is_changes() && encoding.key == Encoding::json);
  if (encoding.debezium || (encoding.value == Encoding::json && has_plain_key)) return;
  if (const Setting* format = table.find("format"))
    format->fail("is json, whose readable values have no schema", R"(write format = "debezium", or remove it)");
  encoding.debezium = true;
}

}  // namespace

std::vector<std::string> with_encoding_keys(std::vector<std::string> keys, RuleConfig::Kind kind) {
  keys.insert(keys.end(),
              {"format", "encoding", "key_encoding", "decimals", "numeric_decimals", "times", "binaries",
               "unsigned_bigints", "booleans", "quirks", "schema_names", "field_names", "subjects", "context_headers"});
  if (kind != RuleConfig::Kind::changes) {
    keys.emplace_back("expand");
    return keys;
  }
  keys.insert(keys.end(), {"keys", "include_columns", "exclude_columns", "masks", "routes", "flatten", "tombstones"});
  return keys;
}

void parse_encoding(const Setting& table, RuleConfig& rule) {
  EncodingConfig& encoding = rule.encoding;
  parse_format(table, rule, encoding);
  for (const char* key : kTypeKeys) {
    const Setting* setting = table.find(key);
    if (setting != nullptr && !encoding.debezium)
      setting->fail("is about Debezium's types", R"(add format = "debezium")");
  }
  read_choice(table, "decimals", {"bytes", "double", "string"}, encoding.decimals);
  for (const Setting& part : items_at(table, "numeric_decimals")) {
    const bool is_key = base::choose(part.text(), {"key", "value"}, part.subject()) == 0;
    (is_key ? encoding.has_numeric_keys : encoding.has_numeric_values) = true;
  }
  read_choice(table, "times", {"adaptive", "connect", "microseconds", "nanoseconds", "iso"}, encoding.times);
  read_choice(table, "binaries", {"bytes", "base64", "base64-url", "hex"}, encoding.binaries);
  read_choice(table, "unsigned_bigints", {"long", "decimal"}, encoding.bigints_as_decimals);
  read_choice(table, "schema_names", {"own", "avro", "avro-unicode"}, encoding.schema_names);
  read_choice(table, "field_names", {"own", "avro", "avro-unicode"}, encoding.field_names);
  read_choice(table, "subjects", {"topic", "record", "topic-record"}, encoding.subjects);
  encoding.booleans = column_regexes(items_at(table, "booleans"));
  read_flag(table, "quirks", encoding.quirks);
  read_flag(table, "context_headers", encoding.context_headers);
  read_flag(table, "expand", encoding.expands_payload);
  if (encoding.expands_payload && (rule.fields || encoding.value != Encoding::json))
    table.find("expand")->fail(R"(suits only a `payload` with encoding = "json")", "remove it");
  if (rule.is_changes()) rule.transforms = parse_transforms(table);
}

}  // namespace connector
