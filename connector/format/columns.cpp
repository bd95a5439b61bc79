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
  base::ConfigError error(fmt::format("{}: {} has no column `{}`", column.origin, table.name.text(), column.name),
                          base::suggest(column.name, names));
  error.lacks_column = true;
  throw base::ConfigError(error);
}

void append_identity(std::string& out, const binlog::Row& row, std::string& scratch) {
  for_identity(row.table(), [&](size_t column) {
    append_json(out, row.value(column, scratch));
    out += ',';
  });
}

void append_key_object(std::string& out, const binlog::Row& row, std::span<const size_t> hidden) {
  std::vector<size_t> shown = row.table().key;
  std::erase_if(shown, [&](size_t column) { return std::ranges::count(hidden, column) > 0; });
  append_object(out, row, shown);
}

void append_object(std::string& out, const binlog::Row& row, std::span<const size_t> columns) {
  std::string scratch;
  out += '{';
  for (const size_t column : columns) {
    if (out.back() != '{') out += ',';
    append_json(out, binlog::Text{row.table().columns[column].name});
    append_json(out += ':', row.value(column, scratch));
  }
  out += '}';
}

std::string describe_row(const binlog::Row& row, std::span<const size_t> hidden) {
  const binlog::TableDef& table = row.table();
  std::string text = table.key.empty() || !hidden.empty() ? "a row" : "the row";
  std::string scratch;
  for (const size_t column : table.key) {
    if (std::ranges::count(hidden, column) > 0) continue;
    text += fmt::format(" {}=", table.columns[column].name);
    append_json(text, row.value(column, scratch));
  }
  return fmt::format("{} of {}", text, table.name.text());
}

}  // namespace connector
