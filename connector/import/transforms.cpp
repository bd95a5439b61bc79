#include "connector/import/transforms.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/regex.h"

namespace connector {
namespace {

// Puts the number of each named group in place of ${name}.
std::string with_numbered_groups(std::string replacement, std::string_view regex) {
  size_t group = 0;
  bool is_in_class = false;
  for (size_t at = 0; at < regex.size(); at += regex[at] == '\\' ? 2 : 1) {
    is_in_class = regex[at] == '[' || (is_in_class && regex[at] != ']');
    const std::string_view rest = regex.substr(at);
    const bool is_named = rest.starts_with("(?P<");
    if (is_in_class || regex[at] != '(' || (rest.starts_with("(?") && !is_named)) continue;
    ++group;
    if (!is_named) continue;
    const std::string name = fmt::format("${{{}}}", rest.substr(4, rest.find('>') - 4));
    for (size_t use = 0; (use = replacement.find(name)) != std::string::npos;) {
      const size_t end = use + name.size();
      const bool is_before_digit = end < replacement.size() && replacement[end] >= '0' && replacement[end] <= '9';
      replacement.replace(use, name.size(), fmt::format("${}{}", group, is_before_digit ? "\\" : ""));
    }
  }
  return replacement;
}

void import_rewrite(ConnectSettings& options, const std::string& regex_key, const std::string& replacement_key,
                    std::pair<const char*, const char*> ours, TomlKeys& route) {
  const std::string regex = import_regex(options, regex_key, options.take({regex_key}).value_or(""));
  route.add(ours.first, toml_literal(regex));
  route.add(ours.second, toml_literal(with_numbered_groups(options.take({replacement_key}).value_or(""), regex)));
}

TomlKeys import_logical_router(ConnectSettings& options, bool is_flattened) {
  TomlKeys route;
  import_rewrite(options, "topic.regex", "topic.replacement", {"regex", "topic"}, route);
  // The router renames only a value that is still an envelope.
  route.add_literal("renames", is_flattened ? "key" : "both");
  if (options.take_flag("key.enforce.uniqueness", true)) {
    route.add_literal("key_field", options.take({"key.field.name"}).value_or("__dbz__physicalTableIdentifier"));
    if (options.take({"key.field.regex"}))
      import_rewrite(options, "key.field.regex", "key.field.replacement", {"key_regex", "key_value"}, route);
  }
  options.ignore({"key.field.", "logical.table.cache.size", "schema.name.adjustment.mode"});
  return route;
}

void import_flatten(ConnectSettings& options, ImportedTransforms& transforms) {
  // Before version 3.2 there were two other settings.
  std::string deletes =
      options.take_choice("delete.handling.mode", {{"drop", "drop"}, {"rewrite", "rewrite"}, {"none", "null"}});
  transforms.keeps_tombstones = !options.take_flag("drop.tombstones", true);
  if (options.has("delete.tombstone.handling.mode") ||
      (!options.has("delete.handling.mode") && !options.has("drop.tombstones"))) {
    deletes = options.take_choice("delete.tombstone.handling.mode", {{"tombstone", "null"},
                                                                     {"drop", "drop"},
                                                                     {"rewrite", "rewrite"},
                                                                     {"rewrite-with-tombstone", "both"},
                                                                     {"delete-to-tombstone", "tombstone"}});
    transforms.keeps_tombstones = deletes == "both";
  }
  TomlKeys& flatten = transforms.flatten.emplace();
  flatten.add_literal("deletes", deletes == "both" ? "rewrite" : deletes);
  for (const auto& [theirs, ours] : {std::pair("fields", "field"), std::pair("headers", "header")}) {
    const std::string key = fmt::format("add.{}", theirs);
    flatten.add_list(theirs, options.take_list({key}));
    if (options.has(key + ".prefix"))
      flatten.add(fmt::format("{}_prefix", ours), toml_literal(options.take({key + ".prefix"}).value_or("")));
  }
  options.ignore({"replace.null.with.default", "drop.fields.keep.schema.compatible", "drop.fields.from.key"});
}

// Returns false if the transform cannot be carried where it stands.
bool import_transform(const std::string& type, ConnectSettings& options, ImportedTransforms& transforms) {
  if (transforms.outbox) return false;
  if (type == "org.apache.kafka.connect.transforms.RegexRouter") {
    import_rewrite(options, "regex", "replacement", {"regex", "topic"}, transforms.routes.emplace_back());
  } else if (type == "io.debezium.transforms.ByLogicalTableRouter" ||
             type == "io.debezium.transforms.ToLogicalTopicRouter") {
    transforms.routes.push_back(import_logical_router(options, transforms.flatten.has_value()));
  } else if (type == "io.debezium.transforms.ExtractNewRecordState" ||
             type == "io.debezium.transforms.UnwrapFromEnvelope") {
    if (transforms.flatten) return false;
    import_flatten(options, transforms);
  } else if (type == "io.debezium.transforms.outbox.EventRouter" && !transforms.flatten && transforms.routes.empty()) {
    transforms.outbox.emplace(options);
    return true;
  } else {
    return false;
  }
  options.refuse_the_rest();
  return true;
}

}  // namespace

std::string import_regex(ConnectSettings& settings, const std::string& key, std::string regex) {
  for (size_t at = 0; (at = regex.find("(?<", at)) != std::string::npos; at += 3) {
    if (regex.find_first_of("=!", at) != at + 3) regex.insert(at + 2, "P");
  }
  try {
    return base::Regex(regex, base::Regex::Case::exact, "it").text();
  } catch (const base::ConfigError& error) {
    settings.refuse(key, error.what());
    return regex;
  }
}

std::vector<std::string> take_regexes(ConnectSettings& settings, std::initializer_list<std::string> keys) {
  std::vector<std::string> regexes = settings.take_list(keys);
  for (std::string& regex : regexes) regex = import_regex(settings, *keys.begin(), regex);
  return regexes;
}

ImportedTransforms import_transforms(ConnectSettings& connector) {
  ImportedTransforms transforms;
  for (const std::string& name : connector.take_list({"transforms"})) {
    ConnectSettings options = connector.split_off("transforms." + name + '.');
    const std::string type = options.take({"type"}).value_or("");
    if (!import_transform(type, options, transforms))
      options.refuse("type", fmt::format("{} cannot be carried here", type));
  }
  // Connect ignores the transforms that are not listed, and a predicate does nothing but through a transform.
  connector.ignore({"transforms.", "predicates", "predicates."});
  return transforms;
}

}  // namespace connector
