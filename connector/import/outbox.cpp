#include <fmt/format.h>

#include <algorithm>

#include "base/letter_case.h"
#include "base/regex.h"
#include "base/words.h"
#include "binlog/client/session.h"
#include "connector/import/rule_keys.h"

namespace connector {
namespace {

// For a template or a field, where most names can stand bare.
std::string column_reference(std::string_view name) {
  const bool is_bare = base::Regex(R"(\w+)", base::Regex::Case::exact, "").matches(name);
  return is_bare ? std::string(name) : binlog::quote_name(name);
}

std::string column_template(std::string_view name) { return '{' + column_reference(name) + '}'; }

std::vector<std::string> import_outbox_tables(ConnectSettings& connector) {
  const base::Regex plain(R"(\^?([\w-]+)\\?\.([\w-]+)\$?)", base::Regex::Case::exact, "");
  std::vector<std::string> tables = connector.take_list({"table.include.list", "table.whitelist"});
  if (tables.empty() || !std::ranges::all_of(tables, [&](const std::string& table) { return plain.matches(table); }))
    connector.refuse("table.include.list", "with the outbox router it must name each table, as in shop.outbox");
  for (std::string& table : tables) table = plain.replace(table, "$1.$2");
  connector.ignore({"database.include.list", "database.whitelist", "tombstones.on.delete"});
  return tables;
}

std::string import_outbox_topic(ConnectSettings& router) {
  constexpr std::string_view kRouted = "${routedByValue}";
  router.take_choice("route.topic.regex", {{"(?<routedByValue>.*)", ""}});
  const std::string column = column_template(router.take({"route.by.field"}).value_or("aggregatetype"));
  std::string topic = router.take({"route.topic.replacement"}).value_or("outbox.event." + std::string(kRouted));
  for (const std::string_view group : {kRouted, std::string_view("$1")}) {
    for (size_t at = 0; (at = topic.find(group, at)) != std::string::npos; at += column.size())
      topic.replace(at, group.size(), column);
  }
  return topic;
}

struct Placements {
  std::string type = "Outbox";  // the router sends none, and a rule always does
  TomlKeys headers;
  TomlKeys fields;
};

// COLUMN:header or COLUMN:envelope, with an optional :NAME.
Placements import_placements(ConnectSettings& router, const std::string& payload) {
  const std::string key = "table.fields.additional.placement";
  Placements placements;
  for (const std::string& entry : router.take_list({key})) {
    const std::vector<std::string_view> parts = base::split(entry, ':');
    const std::string place = parts.size() > 1 ? base::lower_case(parts[1]) : "";
    const std::string_view name = parts.size() > 2 ? parts[2] : parts[0];
    if (place == "envelope") {
      if (placements.fields.empty()) placements.fields.add_literal("payload", column_reference(payload));
      placements.fields.add_literal(name, column_reference(parts[0]));
    } else if (place != "header" || name == "id" || name == "position" || name == "committed_at" || name == "replay") {
      router.refuse(key, fmt::format("{} cannot be carried", entry));
    } else if (name == "type") {
      placements.type = column_template(parts[0]);
    } else {
      placements.headers.add_literal(name, column_template(parts[0]));
    }
  }
  return placements;
}

}  // namespace

void import_outbox(ConnectSettings& connector, ConnectSettings& router, const std::string& encoding, TomlKeys& rule) {
  rule.add("table", toml_list(import_outbox_tables(connector)));
  const std::string payload = router.take({"table.field.event.payload"}).value_or("payload");
  const Placements placements = import_placements(router, payload);
  rule.add_literal("type", placements.type);
  rule.add_literal("topic", import_outbox_topic(router));
  rule.add_literal("id", column_template(router.take({"table.field.event.id"}).value_or("id")));
  rule.add_literal("key", column_template(router.take({"table.field.event.key"}).value_or("aggregateid")));
  if (!placements.headers.empty()) rule.add("headers", placements.headers.as_inline_table());

  const bool has_envelope = !placements.fields.empty();
  has_envelope ? rule.add("fields", placements.fields.as_inline_table())
               : rule.add_literal("payload", column_reference(payload));
  if (has_envelope && encoding != "json")
    router.refuse("table.fields.additional.placement", "an envelope can be carried only as JSON without schemas");
  if (router.take_flag("table.expand.json.payload", false)) {
    has_envelope || encoding != "json"
        ? router.refuse("table.expand.json.payload",
                        "it can be carried only as JSON without schemas, and with no envelope")
        : rule.add("expand", "true");
  }
  if (router.take_flag("route.tombstone.on.empty.payload", false)) {
    has_envelope ? router.refuse("route.tombstone.on.empty.payload", "it cannot be carried with an envelope")
                 : rule.add("tombstone", "true");
  }
  router.take_choice("table.json.payload.null.behavior", {{"ignore", ""}});
  router.ignore({"table.op.invalid.behavior", "debezium.op.invalid.behavior", "table.field.event.type", "tracing.",
                 "table.fields.additional.error.on.missing"});
  router.refuse_the_rest();
  const std::vector<std::string> skipped = connector.take_list({"skipped.operations"});
  if (std::ranges::count(skipped, "c") > 0) connector.refuse("skipped.operations", "an outbox sends inserts");
}

}  // namespace connector
