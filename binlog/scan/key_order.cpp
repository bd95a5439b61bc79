#include "binlog/scan/key_order.h"

#include <fmt/format.h>
#include <mysqld_error.h>

#include <algorithm>

#include "binlog/scan/table_reader.h"

namespace binlog {
namespace {

using enum ColumnType;

KeyColumn ascending(const Column& column) {
  return {column.name, column.type, is_string(column.type) ? column.charset.collation() : 0, column.labels};
}

bool sorts_alike(const KeyColumn& old, const KeyColumn& now) {
  const auto kind = [](ColumnType type) { return type == blob ? var_string : type; };
  return old.name == now.name && kind(*old.type) == kind(*now.type) && old.collation == now.collation &&
         old.prefix == now.prefix && old.descending == now.descending && keeps_numbers(old.labels, now.labels);
}

// Whether ALTER TABLE leaves enough of a value to tell what the value was. `cell` is one of the old values.
bool can_recover(const KeyColumn& old, std::string_view cell, const Column& now) {
  const size_t point = cell.find('.');
  const bool keeps_fraction = point == std::string_view::npos || cell.size() - point - 1 <= now.scale;
  const bool padded = now.type == fixed_string && now.charset.is_binary();
  const bool spelt = is_string(now.type) && !padded;
  switch (*old.type) {
    case integer:
      return spelt || now.is_any({integer, decimal, float64, bit, enumeration, set});
    case decimal:
      return spelt || now.type == float64 || (now.is_any({integer, decimal}) && keeps_fraction);
    case bit:
      return now.is_any({bit, integer, decimal});
    case year:
      return spelt || now.is_any({year, integer, decimal});
    case float32:
    case float64:
      return now.is_any({*old.type, float64});
    case date:
      return spelt || now.is_any({date, datetime});
    case time:
    case datetime:
      return spelt || (now.type == old.type && keeps_fraction);
    case timestamp:  // to or from any other type, it goes by the time zone of whoever altered the table
      return now.type == timestamp && keeps_fraction;
    case fixed_string:
    case var_string:
    case blob:
      return padded ? old.collation == Charset().collation() : spelt || now.is_any({enumeration, set, integer, date});
    case enumeration:
    case set:
      return spelt || now.is_any({enumeration, set, integer});
    default:
      return false;
  }
}

// Names the columns as `table` does.
KeyRange resolved(KeyRange range, const TableDef& table) {
  if (range.order.size() != range.after.size()) throw damaged_cursor(table.name);
  for (size_t i = 0; i < range.order.size(); ++i) {
    KeyColumn& old = range.order[i];
    const auto lost = [&](std::string_view fate) {
      return CursorLost(
          fmt::format("the scan of {} went by the column {}, which {}", table.name.text(), quote_name(old.name), fate),
          "scan the table again from its start");
    };
    const std::optional<size_t> found = table.find(old.name);
    if (!found) throw lost("is gone");
    const Column& now = table.columns[*found];
    if (!old.type) old = ascending(now);
    if (!can_recover(old, range.after[i], now)) throw lost("now has a type that does not keep its values");
    old.name = now.name;
  }
  return range;
}

}  // namespace

KeyIndex find_key_index(const TableDef& table, std::vector<Index> indexes) {
  std::ranges::stable_partition(indexes, [](const Index& index) { return index.name == "PRIMARY"; });
  for (const Index& index : indexes) {
    const auto is_column = [&](const Index::Part& part, size_t column) {
      return table.find(part.column) == column && (part.prefix == 0 || index.name == "PRIMARY");
    };
    if (!index.unique || !index.visible || !std::ranges::equal(index.parts, table.key, is_column)) continue;
    KeyIndex key{index.name, index.ordered};
    for (size_t i = 0; i < table.key.size(); ++i) {
      KeyColumn& column = key.order.emplace_back(ascending(table.columns[table.key[i]]));
      column.prefix = index.parts[i].prefix;
      column.descending = index.parts[i].descending;
    }
    return key;
  }
  throw definition_changed(table.name);
}

SqlError definition_changed(const TableName& table) {
  return {ER_TABLE_DEF_CHANGED, fmt::format("{} was altered while it was read", table.text()), "try again"};
}

std::vector<KeyRange> scanned_ranges(const ScanCursor& cursor, const TableDef& table) {
  std::vector<KeyRange> ranges;
  for (const KeyRange& range : cursor.earlier) {
    if (!range.after.empty()) ranges.push_back(resolved(range, table));
  }
  if (!cursor.scanned.after.empty()) ranges.push_back(resolved(cursor.scanned, table));
  return ranges;
}

ScanCursor continued_in(const std::vector<KeyColumn>& order, const ScanCursor& cursor, const TableDef& table) {
  ScanCursor next;
  next.scanned.order = order;
  next.earlier = scanned_ranges(cursor, table);
  if (!cursor.scanned.after.empty() && std::ranges::equal(next.earlier.back().order, order, sorts_alike)) {
    if (!cursor.last.empty() && cursor.last.size() != order.size()) throw damaged_cursor(table.name);
    next.scanned.after = cursor.scanned.after;
    next.last = cursor.last;
    next.earlier.pop_back();
  }
  return next;
}

base::Fault damaged_cursor(const TableName& table) {
  return {fmt::format("the checkpoint's place in the scan of {} is damaged", table.text()),
          "scan the table again from its start"};
}

bool keeps_numbers(const std::vector<std::string>& old_labels, const std::vector<std::string>& labels) {
  return std::ranges::mismatch(old_labels, labels).in1 == old_labels.end();
}

}  // namespace binlog
