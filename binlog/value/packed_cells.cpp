#include "binlog/value/packed_cells.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <span>

#include "binlog/wire/gtid.h"
#include "binlog/wire/malformed.h"
#include "binlog/wire/mariadb_events.h"

namespace binlog {
namespace {

std::string dotted(std::span<const uint8_t> bytes) { return fmt::to_string(fmt::join(bytes.first(4), ".")); }

// inet_ntop differs: the server also shortens a single group of zeros.
std::string inet6_text(const Uuid& bytes) {
  std::array<unsigned, 8> groups{};
  size_t gap = 0;
  size_t gap_size = 0;
  for (size_t i = 0, zeros = 0; i < groups.size(); ++i) {
    groups[i] = (unsigned{bytes[2 * i]} << 8) | bytes[(2 * i) + 1];
    zeros = groups[i] == 0 ? zeros + 1 : 0;
    if (zeros > gap_size) gap = i + 1 - (gap_size = zeros);
  }
  const std::span<const unsigned> all(groups);
  if (gap_size == 0) return fmt::format("{:x}", fmt::join(all, ":"));
  if (gap == 0 && (gap_size == 6 || (gap_size == 5 && groups[5] == 0xFFFF)))
    return (gap_size == 6 ? "::" : "::ffff:") + dotted(std::span(bytes).last(4));
  return fmt::format("{:x}::{:x}", fmt::join(all.first(gap), ":"), fmt::join(all.subspan(gap + gap_size), ":"));
}

}  // namespace

std::string_view unpack_cell(const Column& column, std::string_view cell, std::string& scratch) {
  if (cell.data() == nullptr) return cell;
  if (column.is_compressed) {
    if (cell.empty() || cell.front() == 0) return cell.substr(cell.empty() ? 0 : 1);
    append_inflated(scratch.erase(), cell);
    return scratch;
  }
  Uuid bytes{};  // the log leaves out the zeros at the end
  if (cell.size() > bytes.size()) throw Malformed("a UUID or an address is too long");
  std::ranges::copy(cell, bytes.begin());
  using enum Declaration::Spelling;
  const Declaration::Spelling spelling = column.declared.spelling;
  return scratch = spelling == uuid ? uuid_text(bytes) : spelling == inet4 ? dotted(bytes) : inet6_text(bytes);
}

}  // namespace binlog
