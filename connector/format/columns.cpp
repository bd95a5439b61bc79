#include "connector/format/columns.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/words.h"
#include "connector/format/value_json.h"

namespace connector {

size_t find_column(const binlog::TableDef& table, const ColumnName& column) {
  if (const auto index = table.find(column.name)) return *index;
  std::vector<std::string> names;
  names.reserve(table.columns.size());
  for (const binlog::Column& each : table.columns) names.push_back(each.name);
  throw base::ConfigError(fmt::format("{}: {} has no column `{}`", column.origin, table.name.text(), column.name),
                          base::suggest(column.name, names));
}

std::vector<size_t> find_excluded(const binlog::TableDef& table, const ColumnName& column, const Aliases& aliases) {
  std::vector<size_t> found = aliases.find(table, column.name);
  return found.empty() ? std::vector{find_column(table, column)} : found;
}

std::vector<size_t> excluded_columns(const RuleConfig& rule, const binlog::TableDef& table, const Aliases& aliases,
                                     bool fold_case) {
  std::vector<size_t> columns;
  for (const auto& [pattern, column] : rule.excluded) {
    if (!aliases.matches(pattern, table.name, fold_case)) continue;
    const bool is_required = pattern.matches(table.name, fold_case) && !(rule.is_changes() && pattern.has_wildcard());
    std::ranges::copy(is_required ? find_excluded(table, column, aliases) : aliases.find(table, column.name),
                      std::back_inserter(columns));
  }
  return columns;
}

void append_identity(std::string& out, const binlog::Row& row, std::string& scratch) {
  for_identity(row.table(), [&](size_t column) {
    append_json(out, row.value(column, scratch));
    out += ',';
  });
}

void append_key_object(std::string& out, const binlog::Row& row) {
  std::string scratch;
  out += '{';
  for (const size_t column : row.table().key) {
    if (out.back() != '{') out += ',';
    append_json(out, binlog::Text{row.table().columns[column].name});
    append_json(out += ':', row.value(column, scratch));
  }
  out += '}';
}

std::string describe_row(const binlog::Row& row) {
  const binlog::TableDef& table = row.table();
  std::string text = table.key.empty() ? "a row" : "the row";
  std::string scratch;
  for (const size_t column : table.key) {
    text += fmt::format(" {}=", table.columns[column].name);
    append_json(text, row.value(column, scratch));
  }
  return fmt::format("{} of {}", text, table.name.text());
}

}  // namespace connector
