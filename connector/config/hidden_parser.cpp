#include "connector/config/hidden_parser.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/letter_case.h"
#include "connector/config/body_parser.h"
#include "connector/config/names.h"

namespace connector {
namespace {

// Otherwise `customer.phone` would pass for a table, and exclude nothing.
void require_known_database(const binlog::TablePattern& excluded, const RuleConfig& rule, const Setting& item) {
  const auto may_match = [&](const binlog::TablePattern& included) {
    return (included.database + excluded.database).find_first_of("*#") != std::string::npos ||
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

void parse_replacement(const Setting& entry, RuleConfig& rule) {
  const std::vector<std::string> parts = split_name(entry.key);
  if (parts.size() != 3 || std::ranges::count(parts, "") > 0)
    entry.fail("is not DATABASE.TABLE.COLUMN", R"x(write replace = { "shop.customer.phone" = "RIGHT(phone, 4)" })x");
  const binlog::TablePattern table{parts[0], parts[1]};
  require_known_database(table, rule, entry);
  Field value = parse_field(entry);
  if (value.kind == Field::Kind::every_column) entry.fail("cannot be \"*\"", "write an expression or a constant");
  rule.excluded.push_back({table, {parts[2], entry.origin}, std::move(value)});
}

void parse_column_list(const Setting& entry, RuleConfig& rule) {
  ColumnList& list = rule.column_lists.emplace_back(parse_table(entry.key, entry.subject()), entry.origin);
  require_known_database(list.table, rule, entry);
  for (const Setting& item : entry.some_items()) list.columns.push_back(parse_column(item.text(), item));
}

}  // namespace

void parse_hidden(const Setting& table, RuleConfig& rule) {
  if (const Setting* exclude = table.find("exclude")) {
    for (const Setting& item : exclude->items()) parse_exclusion(item, rule);
  }
  if (const Setting* replace = table.find("replace")) {
    for (const Setting& entry : replace->flattened()) parse_replacement(entry, rule);
  }
  if (const Setting* columns = table.find("columns")) {
    for (const Setting& entry : columns->flattened()) parse_column_list(entry, rule);
  }
}

}  // namespace connector
