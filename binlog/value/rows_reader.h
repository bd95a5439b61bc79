#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "binlog/value/row.h"
#include "binlog/wire/event.h"

namespace binlog {

// The id of the table map that a rows event refers to.
uint64_t rows_table_id(std::string_view body);

// Throws a Fault that names binlog_row_image if the event leaves columns out, and Malformed if it does not fit `table`.
void require_full_image(const TableDef& table, EventType type, std::string_view body);

// Splits rows events into rows. It keeps its buffers between events, so a row costs no allocation. One thread.
class RowsReader {
 public:
  // Borrows `table` and `body` until the next open.
  void open(const TableDef& table, EventType type, std::string_view body);

  // Reads the next change; false at the event's end. An insert has no `before`, and a delete no `after`.
  // The rows last until the next call. Throws Malformed.
  bool next(Row& before, Row& after);

  // Where in the body the next change starts, to come back to with `seek`.
  size_t offset() const;
  void seek(size_t offset);

 private:
};

}  // namespace binlog
