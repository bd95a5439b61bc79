#include "binlog/scan/literal_table.h"

#include <fmt/format.h>

namespace binlog {

std::string literal_table(const Dialect& dialect, const std::vector<std::vector<std::string>>& rows) {
  std::string sql = dialect.has_table_values ? "(VALUES " : "(";
  for (const std::vector<std::string>& row : rows) {
    const bool is_first = &row == rows.data();
    if (dialect.has_table_values) {
      sql += fmt::format("{}ROW({})", is_first ? "" : ",", fmt::join(row, ","));
    } else if (is_first) {
      for (size_t i = 0; i < row.size(); ++i)
        sql += fmt::format("{} {} AS column_{}", i == 0 ? "SELECT" : ",", row[i], i);
    } else {
      sql += fmt::format(" UNION ALL SELECT {}", fmt::join(row, ","));
    }
  }
  return sql + ')';
}

}  // namespace binlog
