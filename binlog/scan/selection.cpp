#include "binlog/scan/selection.h"

#include <fmt/format.h>

namespace binlog {

void prepare_for_selection(Session& session) {
  session.execute("SET character_set_results = binary, lock_wait_timeout = 1");
}

Selection::Selection(Session& session, TablePtr table, std::string_view clauses, size_t most_bytes)
    : table_(std::move(table)) {
  std::vector<std::string> expressions;
  expressions.reserve(table_->columns.size());
  for (const Column& column : table_->columns)
    expressions.push_back(select_expression(column, quote_name(column.name)));

  bytes_.reserve(1);  // so that an empty cell is not a null one
  session.each_row(fmt::format("SELECT {} FROM {} {}", fmt::join(expressions, ","), quote_name(table_->name), clauses),
                   [&](std::span<const std::string_view> row) {
                     cut_short_ |= bytes_.size() + cells_.size() * sizeof(std::string_view) > most_bytes;
                     if (cut_short_) return;
                     for (const std::string_view cell : row) bytes_.insert(bytes_.end(), cell.begin(), cell.end());
                     cells_.insert(cells_.end(), row.begin(), row.end());
                   });
  // Only now that the bytes have stopped moving can the cells point at them.
  const char* next = bytes_.data();
  for (std::string_view& cell : cells_) {
    if (cell.data() != nullptr) cell = {next, cell.size()};
    next += cell.size();
  }
}

}  // namespace binlog
