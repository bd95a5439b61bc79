#include "connector/config/rule_parser.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/hash.h"
#include "base/words.h"
#include "connector/config/body_parser.h"
#include "connector/config/encoding_parser.h"
#include "connector/config/hidden_parser.h"
#include "connector/config/names.h"
#include "connector/config/trigger_parser.h"
#include "connector/config/writeback_parser.h"
#include "connector/expression/expression.h"

namespace connector {
namespace {

std::vector<binlog::TablePattern> parse_tables(const Setting& list) {
  std::vector<binlog::TablePattern> tables;
  for (const Setting& item : list.some_items()) tables.push_back(parse_table(item.text(), item.subject()));
  return tables;
}

// A [[changes]] can also have regular expressions.
binlog::TablePattern parse_pattern(const Setting& item, const RuleConfig& rule) {
  if (item.kind != Setting::Kind::table || !rule.is_changes()) return parse_table(item.text(), item.subject());
  item.allow_only({"regex", "database"});
  const Setting* database = item.find("database");
  const bool is_whole_database = database != nullptr && item.find("regex") == nullptr;
  return binlog::TablePattern::of_regexes(
      database != nullptr ? database->text() : ".*",
      is_whole_database ? ".*" : item.require("regex", R"('shop\.order_\d+')").text(), item.subject());
}

std::optional<std::string> parse_snapshot(const Setting& setting) {
  const std::string text(base::trim(setting.kind == Setting::Kind::boolean ? setting.scalar() : setting.text()));
  if (text.empty()) setting.fail("is empty", "write true, false or an SQL condition");
  if (base::lower_case(text) == "false") return std::nullopt;
  return base::lower_case(text) == "true" ? "" : text;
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

std::string parse_rule_name(const Setting& table) {
  const Setting* name = table.find("name");
  if (name == nullptr) return "";
  if (name->text().empty()) name->fail("is empty", "give it a value, or remove it");
  require_topic_characters(name->text(), *name);
  return name->text();
}

// The checkpoint stores this hash and the next, so the settings of `resend` stay out: its URL can hold a password.
uint64_t digest_of(const Setting& table) {
  std::string settings;
  for (const char* key : {"key", "id", "headers", "exchange", "fields", "payload", "exclude", "include", "mark_sent",
                          "format", "encoding", "key_encoding", "content_type", "tombstone"}) {
    if (const Setting* setting = table.find(key)) setting->append_written(settings);
  }
  return base::hash_bytes(settings).low;
}

uint64_t fingerprint_of(const Setting& table) {
  std::string settings = table.key;
  for (const Setting& setting : table.entries()) {
    if (setting.key == "resend") settings += setting.key;
    if (setting.key != "resend" && setting.key != "name") setting.append_written(settings);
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
  const std::vector<std::string> facts = {"@name", "@database", "@table", "@logical_table"};
  Template topic = parse_filled_template(setting);
  for (const ColumnName& value : topic.columns) {
    for (const auto& [qualifier, name] : Expression(value.name, value.origin).references()) {
      if (qualifier.empty() && std::ranges::count(facts, base::lower_case(name)) > 0) continue;
      setting.fail("can name only {@name}, {@database}, {@table} and {@logical_table} in [[changes]]",
                   base::suggest(name, facts));
    }
  }
  if (!context.sink.routes_by_exchange) {
    for (const std::string& literal : topic.literals) require_topic_characters(literal, setting);
  }
  return topic;
}

std::vector<std::vector<std::string>> parse_renamed(const Setting& table) {
  std::vector<std::vector<std::string>> synonyms;
  for (const Setting& entry : table.entries()) {
    if (entry.kind == Setting::Kind::table || split_name(entry.key).size() > 1)
      entry.fail("must name a column alone, without its table", R"(write renamed = { note = "remark" })");
    std::vector<std::string>& names = synonyms.emplace_back(1, base::lower_case(parse_column(entry.key, entry).name));
    for (const Setting& former : entry.some_items())
      names.push_back(base::lower_case(parse_column(former.text(), former).name));
  }
  return synonyms;
}

void parse_shared_keys(const Setting& table, RuleConfig& rule) {
  rule.name = parse_rule_name(table);
  rule.fingerprint = fingerprint_of(table);
  rule.unlogged = parse_unlogged(table);
  if (const Setting* renamed = table.find("renamed")) rule.synonyms = parse_renamed(*renamed);
  if (const Setting* except = table.find("except")) {
    for (const Setting& item : except->items()) rule.tables.exclude.push_back(parse_pattern(item, rule));
  }
}

}  // namespace

RuleConfig parse_event(const Setting& table, RuleConfig::Kind kind, const RuleContext& context) {
  table.allow_only(with_encoding_keys(
      {"name",    "type",     "table",     "on",           "when",     "was",     "topic",     "exchange",
       "key",     "id",       "headers",   "content_type", "fields",   "payload", "tombstone", "exclude",
       "include", "snapshot", "mark_sent", "resend",       "unlogged", "except",  "changed",   "renamed"},
      kind));
  RuleConfig rule{.kind = kind, .origin = table.origin, .trigger = {.on = {.update = false, .remove = false}}};
  parse_address(table, context, rule);
  rule.identity = fmt::format("{} {} {}", table.key, rule.type.written, rule.topic.written);
  rule.digest = digest_of(table);
  rule.tables.include = parse_tables(table.require("table", R"("shop.orders")"));
  parse_shared_keys(table, rule);
  parse_body(table, rule);
  parse_encoding(table, rule);
  if (const Setting* snapshot = table.find("snapshot")) rule.snapshot = parse_snapshot(*snapshot);
  if (const Setting* mark = table.find("mark_sent")) rule.mark_sent = parse_mark_sent(*mark);
  if (const Setting* resends = table.find("resend")) {
    for (const Setting& resend : resends->some_items()) rule.resends.push_back(parse_resend(resend, context.password));
  }
  parse_trigger(table, rule);
  return rule;
}

RuleConfig parse_changes(const Setting& table, const RuleContext& context) {
  table.allow_only(with_encoding_keys({"name", "tables", "exclude", "on", "snapshot", "exchange", "topic", "truncate",
                                       "unlogged", "except", "columns", "replace", "renamed"},
                                      RuleConfig::Kind::changes));
  RuleConfig rule = changes_rule("json", "");
  rule.origin = table.origin;
  if (const Setting* truncate = table.find("truncate")) rule.truncate = truncate->flag();
  if (const Setting* topic = table.find("topic")) rule.topic = parse_topic_of_changes(*topic, context);
  if (const Setting* on = table.find("on")) rule.trigger.on = parse_operations(*on);
  for (const Setting& item : table.require("tables", R"(["shop.*"])").some_items())
    rule.tables.include.push_back(parse_pattern(item, rule));
  parse_encoding(table, rule);
  parse_shared_keys(table, rule);
  parse_hidden(table, rule);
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
          .encoding = {.debezium = debezium},
          .topic = parse_template({.kind = Setting::Kind::text, .written = "{@name}.{@database}.{@table}"})};
}

}  // namespace connector
