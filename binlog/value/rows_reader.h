#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "binlog/value/row.h"
#include "binlog/wire/bytes.h"
#include "binlog/wire/event.h"

namespace binlog {

// The id of the table map that a rows event refers to.
uint64_t rows_table_id(std::string_view body);

// Throws a Fault that names binlog_row_image if the event leaves columns out, and Malformed if it does not fit `table`.
void require_full_image(const TableDef& table, EventType type, std::string_view body);

// Splits rows events into rows, and applies partial JSON updates. It keeps its buffers between events, so any other
// row costs no allocation. One thread.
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
  Row read_image(std::vector<std::string_view>& cells);
  Row read_partial_image();
  void unpack(std::vector<std::string_view>& cells, size_t first_buffer);

  const TableDef* table_ = nullptr;
  EventType type_ = EventType::write_rows;
  std::string_view body_;
  ByteReader rest_{std::string_view()};
  std::vector<std::string_view> before_;
  std::vector<std::string_view> after_;
  std::vector<std::string> patched_;  // by column: JSON documents rebuilt from a partial update
  bool has_packed_ = false;
  std::vector<std::string> unpacked_;  // by column, of `before_` and then of `after_`
};

}  // namespace binlog
