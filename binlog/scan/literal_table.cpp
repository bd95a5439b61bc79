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

std::string with_type_of(const Column& column, const std::string& sql) {
  using enum ColumnType;
  const auto cast = [&](std::string_view type) { return fmt::format("CAST({} AS {})", sql, type); };
  switch (column.type) {
    case integer:
      return cast(column.is_unsigned ? "UNSIGNED" : "SIGNED");
    case bit:
      return cast("UNSIGNED");
    case decimal:
      return cast(fmt::format("DECIMAL({}, {})", column.size, column.scale));
    case date:
      return cast("DATE");
    case time:
      return cast(fmt::format("TIME({})", column.scale));
    case datetime:
      return cast(fmt::format("DATETIME({})", column.scale));
    default:
      return sql;
  }
}

}  // namespace binlog
