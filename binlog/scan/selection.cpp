#include "binlog/scan/selection.h"

#include <fmt/format.h>

namespace binlog {

void prepare_for_selection(Session& session) {
  // Sorts must see the whole of a key, a long IN list must still use an index, and any stored date must be found.
  session.execute(
      "SET character_set_results = binary, lock_wait_timeout = 1, max_sort_length = 16384, "
      "sort_buffer_size = 33554432, /*!50709 range_optimizer_max_mem_size = 268435456, */ "
      "sql_mode = CONCAT_WS(',', NULLIF(@@sql_mode, ''), 'ALLOW_INVALID_DATES')");
}

RowSet select_rows(Session& session, const TablePtr& table, std::string_view clauses, size_t most_bytes,
                   std::string_view hints) {
  std::vector<std::string> expressions;
  expressions.reserve(table->columns.size());
  for (const Column& column : table->columns) {
    std::string& sql = expressions.emplace_back(select_expression(column, quote_name(column.name)));
    // The log has the sign of a zero, and ATAN2 can tell it.
    if (!session.dialect().prints_negative_zero && column.is_any({ColumnType::float32, ColumnType::float64}))
      sql = fmt::format("IF({0} = 0 AND ATAN2({0}, -1) < 0, '-0', CONCAT({0}))", sql);
  }

  RowSet rows(table, Row::Origin::select);
  session.each_row(fmt::format("SELECT /*+ {} */ {} FROM {} {}", hints, fmt::join(expressions, ","),
                               quote_name(table->name), clauses),
                   [&](std::span<const std::string_view> cells) {
                     if (rows.bytes() <= most_bytes) rows.add(cells);
                   });
  return rows;
}

}  // namespace binlog
