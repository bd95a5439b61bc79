#include "connector/config/rule_parser.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/hash.h"
#include "base/words.h"
#include "connector/config/body_parser.h"
#include "connector/config/names.h"
#include "connector/config/writeback_parser.h"

namespace connector {
namespace {

std::vector<binlog::TablePattern> parse_tables(const Setting& list) {
  std::vector<binlog::TablePattern> tables;
  for (const Setting& item : list.some_items()) tables.push_back(parse_table(item.text(), item.subject()));
  return tables;
}

std::optional<std::string> parse_snapshot(const Setting& setting) {
  const std::string text(base::trim(setting.kind == Setting::Kind::boolean ? setting.scalar() : setting.text()));
  if (text.empty()) setting.fail("is empty", "write true, false or an SQL condition");
  if (base::lower_case(text) == "false") return std::nullopt;
  return base::lower_case(text) == "true" ? "" : text;
}

Trigger::Operations parse_operations(const Setting& list) {
  std::array<bool, 3> chosen{};
  for (const Setting& item : list.some_items()) {
    chosen.at(base::choose(item.text(), {"insert", "update", "delete"}, item.subject())) = true;
  }
  return {chosen[0], chosen[1], chosen[2]};
}

std::vector<RuleConfig::Header> parse_headers(const Setting& table) {
  constexpr std::array<std::string_view, 5> kOwn = {"id", "type", "position", "committed_at", "replay"};
  std::vector<RuleConfig::Header> headers;
  for (const Setting& entry : table.flattened()) {
    if (entry.key.empty() || std::ranges::count(kOwn, entry.key) > 0) {
      entry.fail("cannot be a rule's own header", "choose another name; the rule's `id` and `type` set those two");
    }
    headers.push_back({entry.key, parse_template(entry)});
  }
  return headers;
}

Template parse_filled_template(const Setting& setting) {
  Template result = parse_template(setting);
  if (base::trim(result.written).empty()) setting.fail("is empty", "give it a value");
  return result;
}

// Otherwise `customer.phone` would pass for a table, and exclude nothing.
void require_known_database(const binlog::TablePattern& excluded, const RuleConfig& rule, const Setting& item) {
  const auto may_match = [&](const binlog::TablePattern& included) {
    return (included.database + excluded.database).find('*') != std::string::npos ||
           base::lower_case(included.database) == base::lower_case(excluded.database);
  };
  if (std::ranges::none_of(rule.tables.include, may_match)) {
    item.fail(fmt::format("names the database {}, which is not in `tables`", excluded.database),
              "write DATABASE.TABLE for a table, or DATABASE.TABLE.COLUMN for a column");
  }
}

void parse_exclusion(const Setting& item, RuleConfig& rule) {
  const std::vector<std::string> parts = split_name(item.text());
  const bool is_column = parts.size() == 3 && std::ranges::count(parts, "") == 0;
  const auto table = is_column ? binlog::TablePattern{parts[0], parts[1]} : parse_table(item.text(), item.subject());
  require_known_database(table, rule, item);
  if (is_column) {
    rule.excluded.push_back({table, {parts[2], item.origin}});
  } else {
    rule.tables.exclude.push_back(table);
  }
}

void parse_address(const Setting& table, const RuleContext& context, RuleConfig& rule) {
  const bool is_outbox = rule.kind == RuleConfig::Kind::outbox;
  const auto required = [&](const char* key, const char* example, const char* debezium_default) {
    if (table.find(key) != nullptr || !is_outbox) return table.require(key, example);
    return Setting{Setting::Kind::text, key, table.path + '.' + key, table.origin, debezium_default};
  };
  rule.type = parse_filled_template(required("type", R"("OrderCreated")", "{type}"));
  const Setting topic = required("topic", R"("order.created")", "outbox.event.{aggregatetype}");
  if (context.sink.routes_by_exchange) {
    rule.topic = parse_template(topic);  // a fanout exchange needs no routing key
  } else {
    rule.topic = parse_filled_template(topic);
  }
  if (context.sink.restricts_topics) {
    for (const std::string& literal : rule.topic.literals) require_topic_characters(literal, topic);
  }
  if (const Setting* exchange = table.find("exchange")) rule.exchange = parse_template(*exchange);
  if (const Setting* key = table.find("key")) rule.key = parse_template(*key);
  if (const Setting* id = table.find("id")) {
    rule.id = parse_template(*id);
    if (rule.id->columns.empty())
      id->fail("would be the same for every message", R"(name a column: id = "{event_id}")");
  }
  if (const Setting* headers = table.find("headers")) rule.headers = parse_headers(*headers);
  if (const Setting* type = table.find("content_type"))
    rule.headers.push_back({"content-type", parse_filled_template(*type)});
}

void parse_filter(const Setting& table, RuleConfig& rule) {
  if (const Setting* on = table.find("on")) rule.trigger.on = parse_operations(*on);
  if (const Setting* when = table.find("when")) rule.trigger.when = parse_conditions(*when);
  if (const Setting* was = table.find("was")) {
    if (!rule.trigger.on.update && !rule.trigger.on.remove)
      was->fail("can never apply to an insert", R"(add on = "update")");
    rule.trigger.was = parse_conditions(*was);
  }
  if (const Setting* snapshot = table.find("snapshot")) rule.snapshot = parse_snapshot(*snapshot);
}

std::string parse_rule_name(const Setting& table) {
  const Setting* name = table.find("name");
  if (name == nullptr) return "";
  if (name->text().empty()) name->fail("is empty", "give it a value, or remove it");
  require_topic_characters(name->text(), *name);
  return name->text();
}

void append_settings(std::string& out, const Setting& setting) {
  out.append(setting.key).append(1, '=').append(setting.written).append(1, '\0');
  for (const Setting& child : setting.children) append_settings(out, child);
}

// `resend` stays out, as its URL can hold a password.
uint64_t digest_of(const Setting& table) {
  std::string settings;
  for (const char* key : {"key", "id", "headers", "exchange", "fields", "payload", "exclude", "include", "mark_sent"}) {
    if (const Setting* setting = table.find(key)) append_settings(settings, *setting);
  }
  return base::hash_bytes(settings).low;
}

uint64_t fingerprint_of(const Setting& table) {
  std::string settings = table.key;
  for (const Setting& setting : table.entries()) {
    if (setting.key == "resend") settings += setting.key;
    if (setting.key != "resend" && setting.key != "name") append_settings(settings, setting);
  }
  return base::hash_bytes(settings).low;
}

Unlogged parse_unlogged(const Setting& table) {
  std::array<bool, 3> chosen{};
  if (const Setting* list = table.find("unlogged")) {
    for (const Setting& item : list->items())
      chosen.at(base::choose(item.text(), {"cascades", "partitions", "swaps"}, item.subject())) = true;
  }
  return {chosen[0], chosen[1], chosen[2]};
}

Template parse_topic_of_changes(const Setting& setting, const RuleContext& context) {
  const std::vector<std::string> facts = {"@name", "@database", "@table"};
  Template topic = parse_filled_template(setting);
  for (ColumnName& fact : topic.columns) {
    fact.name = base::lower_case(fact.name);
    if (std::ranges::count(facts, fact.name) == 0 || fact.conversion.kind != Conversion::Kind::none)
      setting.fail("can name only {@name}, {@database} and {@table} in [[changes]]", base::suggest(fact.name, facts));
  }
  if (!context.sink.routes_by_exchange) {
    for (const std::string& literal : topic.literals) require_topic_characters(literal, setting);
  }
  return topic;
}

}  // namespace

RuleConfig parse_event(const Setting& table, RuleConfig::Kind kind, const RuleContext& context) {
  table.allow_only({"name",      "type",    "table",   "on",       "when",         "was",    "topic",
                    "exchange",  "key",     "id",      "headers",  "content_type", "fields", "payload",
                    "tombstone", "exclude", "include", "snapshot", "mark_sent",    "resend", "unlogged"});
  RuleConfig rule{.kind = kind, .origin = table.origin, .trigger = {.on = {.update = false, .remove = false}}};
  parse_address(table, context, rule);
  rule.identity = fmt::format("{} {} {}", table.key, rule.type.written, rule.topic.written);
  rule.name = parse_rule_name(table);
  rule.digest = digest_of(table);
  rule.fingerprint = fingerprint_of(table);
  rule.unlogged = parse_unlogged(table);
  rule.tables.include = parse_tables(table.require("table", R"("shop.orders")"));
  parse_body(table, rule);
  parse_filter(table, rule);
  if (const Setting* mark = table.find("mark_sent")) rule.mark_sent = parse_mark_sent(*mark);
  if (const Setting* resends = table.find("resend")) {
    for (const Setting& resend : resends->some_items()) rule.resends.push_back(parse_resend(resend, context.password));
  }
  return rule;
}

RuleConfig parse_changes(const Setting& table, const RuleContext& context) {
  table.allow_only({"name", "tables", "exclude", "format", "snapshot", "exchange", "topic", "truncate", "unlogged"});
  const Setting* format = table.find("format");
  RuleConfig rule = format != nullptr ? changes_rule(format->text(), format->subject()) : changes_rule("json", "");
  rule.origin = table.origin;
  rule.name = parse_rule_name(table);
  rule.fingerprint = fingerprint_of(table);
  rule.unlogged = parse_unlogged(table);
  if (const Setting* truncate = table.find("truncate")) rule.truncate = truncate->flag();
  if (const Setting* topic = table.find("topic")) rule.topic = parse_topic_of_changes(*topic, context);
  rule.tables.include = parse_tables(table.require("tables", R"(["shop.*"])"));
  if (const Setting* exclude = table.find("exclude")) {
    for (const Setting& item : exclude->items()) parse_exclusion(item, rule);
  }
  if (const Setting* exchange = table.find("exchange")) {
    rule.exchange = parse_template(*exchange);
    if (!rule.exchange.columns.empty()) exchange->fail("cannot name a column in [[changes]]", "write a fixed name");
  }
  const Setting* snapshot = table.find("snapshot");
  rule.snapshot = snapshot != nullptr ? parse_snapshot(*snapshot) : "";
  return rule;
}

RuleConfig changes_rule(std::string_view format, std::string_view subject) {
  const bool debezium = base::choose(format, {"json", "debezium"}, subject) == 1;
  return {.kind = RuleConfig::Kind::changes,
          .identity = std::string(RuleConfig::kChangesIdentity),
          .debezium = debezium,
          .topic = {"{@name}.{@database}.{@table}", {"", ".", ".", ""}, {{"@name"}, {"@database"}, {"@table"}}}};
}

}  // namespace connector
