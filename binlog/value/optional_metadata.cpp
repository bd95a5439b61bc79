#include "binlog/value/optional_metadata.h"

#include <algorithm>
#include <array>
#include <initializer_list>

#include "binlog/value/bitmap.h"

// Follows Table_map_log_event::init_metadata_fields in MySQL's sql/log_event.cc.
namespace binlog {
namespace {

enum Field : uint8_t {
  signedness = 1,
  default_charset = 2,
  column_charsets = 3,
  names = 4,
  set_labels = 5,
  enum_labels = 6,
  geometry_types = 7,
  simple_key = 8,
  prefixed_key = 9,
  label_default_charset = 10,
  label_column_charsets = 11,
  field_count,
};

using Columns = std::vector<Column*>;

// Most fields count only the columns of some types.
Columns columns_of(TableDef& table, std::initializer_list<ColumnType> types) {
  Columns found;
  for (Column& column : table.columns) {
    if (column.is_any(types)) found.push_back(&column);
  }
  return found;
}

size_t take_index(ByteReader& in, size_t count) {
  const uint64_t index = in.packed();
  if (index >= count) throw Malformed("a table map refers to a column that it does not have");
  return index;
}

Charset take_charset(ByteReader& in) { return Charset::of_collation(static_cast<uint32_t>(in.packed())); }

std::string take_text(ByteReader& in, const Charset& charset) {
  std::string scratch;
  return std::string(charset.to_utf8(in.packed_bytes(), scratch));
}

void read_signs(ByteReader in, const Columns& columns) {
  const Bitmap bits(in, columns.size());
  for (size_t index = 0; index < columns.size(); ++index) columns[index]->is_unsigned = bits.high_first(index);
}

// The server writes the shorter of two forms: a default with its exceptions, or one for each column.
void read_charsets(ByteReader usual, ByteReader each, const Columns& columns) {
  if (usual.empty()) {
    for (Column* column : columns) column->charset = take_charset(each);
    return;
  }
  const Charset charset = take_charset(usual);
  for (Column* column : columns) column->charset = charset;
  while (!usual.empty()) {
    Column* const column = columns[take_index(usual, columns.size())];
    column->charset = take_charset(usual);
  }
}

void read_labels(ByteReader in, const Columns& columns) {
  for (Column* column : columns) {
    for (uint64_t left = in.packed(); left > 0; --left) column->labels.push_back(take_text(in, column->charset));
  }
}

void read_geometry_types(ByteReader in, const Columns& columns) {
  constexpr uint64_t kPoint = 1;
  for (Column* column : columns) column->is_point = in.packed() == kPoint;
}

void read_key(ByteReader in, bool with_prefixes, TableDef& table) {
  while (!in.empty()) {
    table.key.push_back(take_index(in, table.columns.size()));
    if (with_prefixes) in.packed();
  }
}

}  // namespace

void apply_optional_metadata(std::string_view bytes, TableMap& map) {
  std::array<std::string_view, field_count> fields;
  for (ByteReader in(bytes); !in.empty();) {
    const uint8_t type = in.u8();
    const std::string_view value = in.packed_bytes();
    if (type < fields.size()) fields[type] = value;
  }
  const auto field = [&](Field type) { return ByteReader(fields[type]); };

  using enum ColumnType;
  TableDef& table = map.table;
  const Columns numbers = columns_of(table, {integer, float32, float64, decimal, year});
  const Columns strings = columns_of(table, {fixed_string, var_string, blob, vector});
  // A server that was upgraded still has the files of MySQL 5.7.
  map.is_bare = bytes.empty() && !(numbers.empty() && strings.empty());
  if (map.is_bare) return;
  read_signs(field(signedness), numbers);
  read_charsets(field(default_charset), field(column_charsets), strings);
  read_geometry_types(field(geometry_types), columns_of(table, {geometry}));

  map.named = !fields[names].empty();
  if (!map.named) return;
  ByteReader column_names = field(names);
  for (Column& column : table.columns) column.name = take_text(column_names, Charset());
  read_charsets(field(label_default_charset), field(label_column_charsets), columns_of(table, {enumeration, set}));
  read_labels(field(enum_labels), columns_of(table, {enumeration}));
  read_labels(field(set_labels), columns_of(table, {set}));
  read_key(field(simple_key), false, table);
  read_key(field(prefixed_key), true, table);
}

}  // namespace binlog
