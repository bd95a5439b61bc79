#include "binlog/value/table.h"

#include <algorithm>
#include <cctype>

namespace binlog {

std::optional<size_t> TableDef::find(std::string_view column) const {
  const auto fold = [](unsigned char letter) { return std::tolower(letter); };
  for (size_t index = 0; index < columns.size(); ++index) {
    if (std::ranges::equal(columns[index].name, column, {}, fold, fold)) return index;
  }
  return std::nullopt;
}

}  // namespace binlog
