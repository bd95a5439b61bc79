#include "connector/writeback/due_filter.h"

#include "binlog/sql/literal.h"
#include "connector/format/columns.h"

namespace connector {

std::vector<size_t> sift_due(const binlog::RowSet& rows, Filter& filter, const Resend& resend, DueRows& finder) {
  std::vector<size_t> due;
  for (size_t i = 0; i < rows.size(); ++i) {
    if (filter.passes_scanned(rows[i])) due.push_back(i);
  }
  return resend.unless ? finder.without_partner(*resend.unless, rows, due) : due;
}

bool is_exhausted(const Resend& resend, const binlog::Row& row) {
  if (!resend.limit) return false;
  const size_t column = find_column(row.table(), *resend.count);
  return !row.is_null(column) && std::stod(std::string(row.cell(column))) >= static_cast<double>(*resend.limit);
}

void append_key_literals(std::vector<std::string>& out, const binlog::Row& row) {
  std::string scratch;
  for (const size_t column : row.table().key) out.push_back(binlog::sql_literal(row.value(column, scratch)));
}

}  // namespace connector
