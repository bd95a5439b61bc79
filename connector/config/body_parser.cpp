#include "connector/config/body_parser.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/words.h"
#include "connector/config/names.h"

namespace connector {
namespace {

using Kind = Setting::Kind;

bool is_star(std::string_view text) { return base::trim(text.substr(0, text.find('|'))) == "*"; }

bool names_anywhere(const Field& field, const std::string& name) {
  const auto names_it = [&](const Field& member) { return names_anywhere(member, name); };
  return field.column.name == name || std::ranges::any_of(field.members, names_it);
}

bool has_every_column(const Field& field) {
  return field.kind == Field::Kind::every_column || std::ranges::any_of(field.members, has_every_column);
}

Field parse_fields(const Setting& fields) {
  if (fields.kind != Kind::table && (fields.kind != Kind::text || !is_star(fields.text()))) {
    fields.fail("must be a table or \"*\"", R"(write fields = { orderId = "id", amount = "total" })");
  }
  return parse_field(fields);
}

std::vector<ColumnName> parse_exclusions(const Setting& table, const std::optional<Field>& fields) {
  std::vector<ColumnName> columns;
  const Setting* exclude = table.find("exclude");
  if (exclude == nullptr) return columns;
  if (!fields || !has_every_column(*fields)) {
    exclude->fail("has no \"*\" to take from", R"(remove it, or write fields = "*")");
  }
  for (const Setting& item : exclude->items()) columns.push_back(parse_column(item.text(), item));
  return columns;
}

// The Nth wildcard of an included table stands for what the Nth matched in the rule's table, so that shards pair up.
void pair_shards(const Setting& setting, const binlog::TablePattern& included, binlog::TableFilter& tables) {
  for (const binlog::TablePattern& own : tables.include) {
    if (!own.pairs_with(included)) {
      setting.fail(fmt::format("has a * that {} has no partner for", own.text()),
                   "give both the same number, as in shop.order_* and shop.order_item_*");
    }
    // order_* is not meant to match order_item_7.
    if (own != included && own.matches({included.database, included.table}, false)) tables.exclude.push_back(included);
  }
}

Include parse_include(const Setting& table, RuleConfig& rule) {
  table.allow_only({"table", "match", "fields", "exclude", "one", "from", "required"});
  const Setting& name = table.require("table", R"("shop.order_item")");
  Include include{table.key, table.origin, parse_table(name.text(), name.subject()), parse_match(table)};
  pair_shards(name, include.table, rule.tables);
  if (const Setting* one = table.find("one")) include.one = one->flag();
  if (const Setting* required = table.find("required")) include.required = required->flag();
  if (const Setting* from = table.find("from")) {
    include.always_query = base::choose(from->text(), {"transaction", "query"}, from->subject()) == 1;
  }
  if (!include.one || table.find("fields") != nullptr) {
    include.fields = parse_fields(table.require("fields", R"({ skuId = "sku_id" })"));
    if (!rule.fields) table.fail("has no body to go into", "give the rule `fields` in place of `payload`");
    if (std::ranges::count(rule.fields->members, include.name, &Field::name) > 0 &&
        !names_anywhere(*rule.fields, include.name)) {
      table.fail("has the name of a field", "rename one of them");
    }
  }
  include.excluded = parse_exclusions(table, include.fields);
  return include;
}

}  // namespace

Field parse_field(const Setting& setting) {
  Field field{.name = setting.key, .column = {.origin = setting.origin}};
  if (setting.kind == Kind::table) {
    for (const Setting& member : setting.entries()) field.members.push_back(parse_field(member));
    return field;
  }
  const std::string value = setting.scalar();
  const std::string_view text = base::trim(value);
  if (setting.kind != Kind::text) {
    field.kind = setting.kind == Kind::time ? Field::Kind::text : Field::Kind::literal;
    field.constant = text;
  } else if (is_star(text)) {
    field.kind = Field::Kind::every_column;
    field.own_names = text != "*";
    if (field.own_names && base::lower_case(base::trim(text.substr(text.find('|') + 1))) != "own_names")
      setting.fail("has a conversion that \"*\" cannot take", R"(write "*" for camelCase, or "* | own_names")");
  } else if (text.size() >= 2 && text.front() == '\'' && text.back() == '\'') {
    field.kind = Field::Kind::text;
    field.constant = text.substr(1, text.size() - 2);
  } else {
    field.kind = Field::Kind::column;
    field.column = parse_converted_column(text, setting);
  }
  return field;
}

void parse_body(const Setting& table, RuleConfig& rule) {
  if (const Setting* payload = table.find("payload")) {
    if (table.find("fields") != nullptr) payload->fail("cannot go with `fields`", "keep one of them");
    rule.payload = parse_column(payload->text(), *payload);
  } else if (rule.kind == RuleConfig::Kind::outbox && table.find("fields") == nullptr) {
    rule.payload = {"payload", table.origin};
  } else {
    rule.fields = parse_fields(table.require("fields", R"({ orderId = "id" }, or "*" for every column)"));
  }
  if (const Setting* tombstone = table.find("tombstone")) {
    if (rule.fields) tombstone->fail("is about a NULL `payload`, which this rule has not", "remove it");
    rule.tombstone = tombstone->flag();
  }
  for (const ColumnName& column : parse_exclusions(table, rule.fields)) {
    for (const auto& pattern : rule.tables.include) rule.excluded.push_back({pattern, column});
  }
  if (const Setting* includes = table.find("include")) {
    for (const Setting& include : includes->entries()) rule.includes.push_back(parse_include(include, rule));
  }
}

}  // namespace connector
