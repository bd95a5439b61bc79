#include "tests/fuzz/inputs.h"

#include <vector>

#include "binlog/value/rows_reader.h"
#include "binlog/value/table_map.h"

namespace fuzz {
namespace {

constexpr size_t kSizeOffset = 9;

// An allocation of its own, so that AddressSanitizer sees a read past its end.
class Isolated {
 public:
  explicit Isolated(std::string_view bytes) : bytes_(bytes.begin(), bytes.end()) {}
  std::string_view view() const { return {bytes_.data(), bytes_.size()}; }

 private:
  std::vector<char> bytes_;
};

}  // namespace

std::string join(std::string_view first, std::string_view second) {
  return std::string{static_cast<char>(first.size()), static_cast<char>(first.size() >> 8)}.append(first).append(
      second);
}

std::pair<std::string_view, std::string_view> split(std::string_view input) {
  binlog::ByteReader in(input);
  const std::string_view first = in.take(in.u16());
  return {first, in.rest()};
}

void each_entry(std::string_view log, const std::function<void(const binlog::LogEntry&, std::string_view)>& handler) {
  binlog::LogParser parser;
  for (binlog::ByteReader in(log); !in.empty();) {
    binlog::ByteReader header = in;
    header.skip(kSizeOffset);
    const Isolated event(in.take(std::max(header.u32(), 1U)));
    parser.push(event.view());
    while (const binlog::LogEntry* entry = parser.next()) handler(*entry, event.view());
  }
}

void each_cell(std::string_view input, const std::function<void(const binlog::Row&, size_t)>& handler) {
  using enum binlog::EventType;
  const auto [map, rows] = split(input);
  const binlog::TableDef table = binlog::parse_table_map(Isolated(map).view()).table;
  binlog::ByteReader in(rows);
  const auto type = static_cast<binlog::EventType>(in.u8());
  const bool has_rows = (type >= write_rows_v1 && type <= delete_rows_v1) ||
                        (type >= write_rows && type <= delete_rows) || type == partial_update_rows;
  if (!has_rows) return;
  binlog::require_full_image(table, type, in.rest());
  binlog::RowsReader reader;
  reader.open(table, type, in.rest());
  for (binlog::Row before, after; reader.next(before, after);) {
    for (size_t column = 0; column < table.columns.size(); ++column) {
      if (before) handler(before, column);
      if (after) handler(after, column);
    }
  }
}

}  // namespace fuzz
