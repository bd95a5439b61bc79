#include "binlog/value/table.h"

#include <algorithm>

#include "base/letter_case.h"

namespace binlog {

bool Column::is_any(std::initializer_list<ColumnType> types) const { return std::ranges::count(types, type) > 0; }

std::optional<size_t> TableDef::find(std::string_view column) const {
  auto found = std::ranges::find(columns, column, &Column::name);
  if (found == columns.end()) {
    found = std::ranges::find(columns, base::lower_case(column),
                              [](const Column& each) { return base::lower_case(each.name); });
  }
  return found == columns.end() ? std::nullopt : std::optional<size_t>(found - columns.begin());
}

std::vector<std::string> TableDef::key_names() const {
  std::vector<std::string> names;
  names.reserve(key.size());
  for (const size_t column : key) names.push_back(columns[column].name);
  return names;
}

}  // namespace binlog
