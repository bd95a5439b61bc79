#include "binlog/value/identity.h"

#include <fmt/format.h>

namespace binlog {

bool changes_key(const Row& before, const Row& after) {
  bool changed = false;
  for_identity(before.table(), [&](size_t column) { changed = changed || !same_cell(before, after, column); });
  return changed;
}

void append_cell(std::string& out, const Row& row, size_t column) {
  if (!row.is_null(column)) {
    const fmt::format_int size(row.cell(column).size());
    out.append(size.data(), size.size());
  }
  out += ':';
  out += row.cell(column);
}

}  // namespace binlog
