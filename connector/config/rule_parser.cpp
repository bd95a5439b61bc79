#include "connector/config/rule_parser.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "connector/config/names.h"
#include "connector/config/words.h"

namespace connector {
namespace {

using Kind = Setting::Kind;

std::span<const Setting> some_items(const Setting& list) {
  if (list.items().empty()) list.fail("is an empty list", "put at least one value in it");
  return list.items();
}

std::vector<binlog::TablePattern> parse_tables(const Setting& list) {
  std::vector<binlog::TablePattern> tables;
  for (const Setting& item : some_items(list)) tables.push_back(parse_table(item.text(), item.subject()));
  return tables;
}

std::optional<std::string> parse_snapshot(const Setting& setting) {
  const std::string text(trim(setting.kind == Kind::boolean ? setting.scalar() : setting.text()));
  if (text.empty()) setting.fail("is empty", "write true, false or an SQL condition");
  if (lower_case(text) == "false") return std::nullopt;
  return lower_case(text) == "true" ? "" : text;
}

RuleConfig::Operations parse_operations(const Setting& list) {
  std::array<bool, 3> chosen{};
  for (const Setting& item : some_items(list)) {
    chosen.at(choose(item.text(), {"insert", "update", "delete"}, item.subject())) = true;
  }
  return {chosen[0], chosen[1], chosen[2]};
}

std::vector<Condition> parse_conditions(const Setting& table) {
  if (table.kind != Kind::table) table.fail("must be a table", fmt::format("write {} = {{ status = 1 }}", table.key));
  std::vector<Condition> conditions;
  for (const Setting& entry : table.entries()) {
    Condition condition{parse_column(entry.key, entry)};
    for (const Setting& item : some_items(entry)) {
      if (item.kind == Kind::table) {
        item.allow_only({"null"});
        (item.require("null", "true").flag() ? condition.or_null : condition.or_not_null) = true;
      } else {
        condition.any_of.push_back(item.scalar());
      }
    }
    conditions.push_back(std::move(condition));
  }
  return conditions;
}

Field parse_field(const Setting& setting) {
  Field field{.name = setting.key, .column = {.origin = setting.origin}};
  if (setting.kind == Kind::table) {
    for (const Setting& member : setting.entries()) field.members.push_back(parse_field(member));
    return field;
  }
  const std::string value = setting.scalar();
  const std::string_view text = trim(value);
  if (setting.kind != Kind::text) {
    field.kind = setting.kind == Kind::time ? Field::Kind::text : Field::Kind::literal;
    field.constant = text;
  } else if (text == "*") {
    field.kind = Field::Kind::every_column;
  } else if (text.size() >= 2 && text.front() == '\'' && text.back() == '\'') {
    field.kind = Field::Kind::text;
    field.constant = text.substr(1, text.size() - 2);
  } else {
    field.kind = Field::Kind::column;
    field.column = parse_column(text, setting);
  }
  return field;
}

bool has_every_column(const Field& field) {
  return field.kind == Field::Kind::every_column || std::ranges::any_of(field.members, has_every_column);
}

void parse_body(const Setting& table, RuleConfig& rule) {
  const Setting& fields = table.require("fields", R"({ orderId = "id" }, or "*" for every column)");
  if (fields.kind != Kind::table && (fields.kind != Kind::text || trim(fields.text()) != "*")) {
    fields.fail("must be a table or \"*\"", R"(write fields = { orderId = "id", amount = "total" })");
  }
  rule.fields = parse_field(fields);
  const Setting* exclude = table.find("exclude");
  if (exclude == nullptr) return;
  if (!has_every_column(rule.fields)) exclude->fail("has no \"*\" to take from", R"(remove it, or write fields = "*")");
  for (const Setting& item : exclude->items()) {
    const ColumnName column = parse_column(item.text(), item);
    for (const auto& pattern : rule.tables.include) rule.excluded.push_back({pattern, column});
  }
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
  if (trim(result.written).empty()) setting.fail("is empty", "give it a value");
  return result;
}

// Otherwise `customer.phone` would pass for a table, and exclude nothing.
void require_known_database(const binlog::TablePattern& excluded, const RuleConfig& rule, const Setting& item) {
  const auto may_match = [&](const binlog::TablePattern& included) {
    return (included.database + excluded.database).find('*') != std::string::npos ||
           lower_case(included.database) == lower_case(excluded.database);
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

}  // namespace

RuleConfig parse_event(const Setting& table, sinks::Options::Kind sink) {
  table.allow_only(
      {"type", "table", "on", "when", "was", "topic", "key", "id", "headers", "fields", "exclude", "snapshot"});
  RuleConfig rule{.origin = table.origin, .as_committed = true, .on = {.update = false, .remove = false}};
  rule.type = parse_filled_template(table.require("type", R"("OrderCreated")"));
  rule.tables.include = parse_tables(table.require("table", R"("shop.orders")"));
  const Setting& topic = table.require("topic", R"("order.created")");
  rule.topic = parse_filled_template(topic);
  if (sink == sinks::Options::Kind::kafka) {
    for (const std::string& literal : rule.topic.literals) require_topic_characters(literal, topic);
  }
  rule.identity = fmt::format("event {} {}", rule.type.written, rule.topic.written);
  parse_body(table, rule);

  if (const Setting* on = table.find("on")) rule.on = parse_operations(*on);
  if (const Setting* when = table.find("when")) rule.when = parse_conditions(*when);
  if (const Setting* was = table.find("was")) {
    if (!rule.on.update && !rule.on.remove) was->fail("can never apply to an insert", R"(add on = "update")");
    rule.was = parse_conditions(*was);
  }
  if (const Setting* key = table.find("key")) rule.key = parse_template(*key);
  if (const Setting* id = table.find("id")) {
    rule.id = parse_template(*id);
    if (rule.id->columns.empty())
      id->fail("would be the same for every message", R"(name a column: id = "{event_id}")");
  }
  if (const Setting* headers = table.find("headers")) rule.headers = parse_headers(*headers);
  if (const Setting* snapshot = table.find("snapshot")) rule.snapshot = parse_snapshot(*snapshot);
  return rule;
}

RuleConfig parse_changes(const Setting& table) {
  table.allow_only({"tables", "exclude", "format", "snapshot"});
  const Setting* format = table.find("format");
  RuleConfig rule = format != nullptr ? changes_rule(format->text(), format->subject()) : changes_rule("json", "");
  rule.origin = table.origin;
  rule.tables.include = parse_tables(table.require("tables", R"(["shop.*"])"));
  if (const Setting* exclude = table.find("exclude")) {
    for (const Setting& item : exclude->items()) parse_exclusion(item, rule);
  }
  const Setting* snapshot = table.find("snapshot");
  rule.snapshot = snapshot != nullptr ? parse_snapshot(*snapshot) : "";
  return rule;
}

RuleConfig changes_rule(std::string_view format, std::string_view subject) {
  const bool debezium = choose(format, {"json", "debezium"}, subject) == 1;
  return {.identity = std::string(RuleConfig::kChangesIdentity),
          .body = debezium ? RuleConfig::Body::debezium_change : RuleConfig::Body::json_change};
}

}  // namespace connector
