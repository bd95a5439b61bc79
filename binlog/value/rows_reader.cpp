#include "binlog/value/rows_reader.h"

#include <fmt/format.h>

#include <algorithm>

#include "binlog/value/bitmap.h"
#include "binlog/value/decimal.h"
#include "binlog/value/json_diff.h"
#include "binlog/value/packed_cells.h"
#include "binlog/value/temporal.h"

namespace binlog {
namespace {

constexpr size_t kTableIdSize = 6;
constexpr uint64_t kPartialJsonOption = 1;
constexpr size_t kHiddenColumnSize = 8;

size_t logged_columns(const TableDef& table) { return table.columns.size() + table.hidden_columns; }

bool has_before(EventType type) { return !inserts_rows(type); }
bool has_after(EventType type) { return !deletes_rows(type); }

// The images of a rows event, once its header is seen to promise every column.
ByteReader full_images(const TableDef& table, EventType type, std::string_view body) {
  ByteReader in(body);
  in.skip(kTableIdSize + 2);
  if (type >= EventType::write_rows) {
    const uint16_t extra = in.u16();  // counts itself
    in.skip(uint64_t{extra} - 2);
  }
  const size_t count = logged_columns(table);
  if (count == 0 || in.packed() != count) {
    throw Malformed(fmt::format("rows of {} do not have the columns of their table map", table.name.text()));
  }
  for (int images = has_before(type) && has_after(type) ? 2 : 1; images > 0; --images) {
    const std::string_view present = in.take((count + 7) / 8);
    const auto unused = static_cast<uint8_t>(0xfe << ((count - 1) % 8));  // the bits of the last byte
    const bool is_full = present.find_first_not_of('\xff') >= present.size() - 1 &&
                         (static_cast<uint8_t>(present.back()) | unused) == 0xff;
    if (!is_full) {
      throw base::Fault(
          fmt::format("a change to {} was logged without all of its columns, because binlog_row_image was "
                      "not FULL in the session that made it",
                      table.name.text()),
          "set binlog_row_image = 'FULL' on the server, and see that no session sets another value; this change "
          "cannot be recovered from the log");
    }
  }
  return in;
}

uint64_t take_cell_size(ByteReader& in, const Column& column) {
  switch (column.type) {
    case ColumnType::integer:
    case ColumnType::enumeration:
    case ColumnType::set:
      return column.size;
    case ColumnType::float32:
      return 4;
    case ColumnType::float64:
      return 8;
    case ColumnType::decimal:
      return decimal_size(column.size, column.scale);
    case ColumnType::bit:
      return (column.size + 7) / 8;
    case ColumnType::year:
      return 1;
    case ColumnType::date:
      return 3;
    case ColumnType::time:
      return 3 + fraction_size(column);
    case ColumnType::datetime:
      return column.is_legacy ? 8 : 5 + fraction_size(column);
    case ColumnType::timestamp:
      return 4 + fraction_size(column);
    case ColumnType::fixed_string:
    case ColumnType::var_string:
      return column.size < 256 ? in.u8() : in.u16();
    case ColumnType::blob:
    case ColumnType::json:
    case ColumnType::geometry:
    case ColumnType::vector:
      return in.little_endian(column.size);
  }
  __builtin_unreachable();
}

}  // namespace

uint64_t rows_table_id(std::string_view body) { return ByteReader(body).little_endian(kTableIdSize); }

void require_full_image(const TableDef& table, EventType type, std::string_view body) {
  full_images(table, type, body);
}

void RowsReader::open(const TableDef& table, EventType type, std::string_view body) {
  rest_ = full_images(table, type, body);
  table_ = &table;
  type_ = type;
  body_ = body;
  has_packed_ = std::ranges::any_of(table.columns, is_packed);
  before_.resize(table.columns.size());
  after_.resize(table.columns.size());
}

bool RowsReader::next(Row& before, Row& after) {
  if (rest_.empty()) return false;
  before = has_before(type_) ? read_image(before_) : Row();
  if (type_ == EventType::partial_update_rows) {
    after = read_partial_image();
  } else {
    after = has_after(type_) ? read_image(after_) : Row();
  }
  return true;
}

size_t RowsReader::offset() const { return body_.size() - rest_.size(); }

void RowsReader::seek(size_t offset) {
  rest_ = ByteReader(body_);
  rest_.skip(offset);
}

Row RowsReader::read_image(std::vector<std::string_view>& cells) {
  ByteReader in = rest_;
  const Bitmap nulls(in, logged_columns(*table_));
  for (size_t column = 0; column < cells.size(); ++column) {
    cells[column] = nulls.low_first(column) ? std::string_view() : in.take(take_cell_size(in, table_->columns[column]));
  }
  for (size_t hidden = cells.size(); hidden < logged_columns(*table_); ++hidden) {
    if (!nulls.low_first(hidden)) in.skip(kHiddenColumnSize);
  }
  if (has_packed_) unpack(cells, &cells == &before_ ? 0 : cells.size());
  rest_ = in;
  return {*table_, cells, Row::Origin::log};
}

void RowsReader::unpack(std::vector<std::string_view>& cells, size_t first_buffer) {
  unpacked_.resize(2 * cells.size());
  for (size_t i = 0; i < cells.size(); ++i) {
    const Column& column = table_->columns[i];
    if (is_packed(column)) cells[i] = unpack_cell(column, cells[i], unpacked_[first_buffer + i]);
  }
}

// It starts with one bit for each JSON column, set if the cell holds diffs in place of a document.
Row RowsReader::read_partial_image() {
  const uint64_t options = rest_.packed();
  if (options == 0) return read_image(after_);
  if (options != kPartialJsonOption) throw Malformed("a partial update has unknown options");
  const std::vector<Column>& columns = table_->columns;
  const Bitmap partial(rest_, std::ranges::count(columns, ColumnType::json, &Column::type));
  const Row row = read_image(after_);
  patched_.resize(columns.size());
  for (size_t column = 0, document = 0; column < columns.size(); ++column) {
    if (columns[column].type != ColumnType::json || !partial.low_first(document++) || row.is_null(column)) continue;
    if (before_[column].data() == nullptr) throw Malformed("a partial JSON update follows NULL");
    apply_json_diffs(before_[column], after_[column], patched_[column]);
    after_[column] = patched_[column];
  }
  return row;
}

}  // namespace binlog
