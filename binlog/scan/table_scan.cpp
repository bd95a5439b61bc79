#include "binlog/scan/table_scan.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "binlog/sql/literal.h"
#include "binlog/value/digits.h"
#include "binlog/value/temporal.h"

namespace binlog {
namespace {

constexpr size_t kFirstRows = 64;
constexpr size_t kMostRows = 16384;
constexpr size_t kChunkBytes = size_t{2} << 20;

std::string literal(const Column& column, std::string_view cell) {
  using enum ColumnType;
  switch (column.type) {
    case fixed_string:
    case var_string:
    case blob:
      return quote_bytes(cell);  // it takes on the column's character set and collation
    case date:
    case time:
    case datetime:
      return quote_text(cell);
    case timestamp: {
      std::array<char, kDigitsRoom> text;
      return quote_text({text.data(), write_datetime(text.data(), parse_timestamp(cell).utc, ' ')});
    }
    default:
      if (cell.find_first_not_of("0123456789+-.e") == std::string_view::npos) return std::string(cell);
      throw base::Fault(fmt::format("the key column {} cannot be scanned by", column.name), "set snapshot = false");
  }
}

}  // namespace

ScanKey scan_key(const Row& row) {
  ScanKey key;
  for (const size_t column : row.table().key) key.emplace_back(row.cell(column));
  return key;
}

base::Fault keyless_fault(const TableName& table) {
  return base::Fault(
      fmt::format("{} cannot be scanned for a snapshot: it has no primary key, and no unique key of NOT NULL "
                  "columns",
                  table.text()),
      "give it a primary key, exclude it, or set snapshot = false");
}

TableScan::TableScan(Session& session, TablePtr table, ScanFilter filter)
    : session_(session), table_(std::move(table)), filter_(std::move(filter)), rows_per_chunk_(kFirstRows) {
  if (table_->key.empty()) throw keyless_fault(table_->name);
  // Only in UTC does every TIMESTAMP have a literal of its own, which a key needs.
  const auto is_timestamp = [&](size_t column) { return table_->columns[column].type == ColumnType::timestamp; };
  session_.execute("SET time_zone = " +
                   (std::ranges::any_of(table_->key, is_timestamp) ? "'+00:00'" : filter_.time_zone));
}

Chunk TableScan::read(ScanCursor& cursor) {
  const std::vector<std::string> key_columns = table_->key_names();
  if (cursor.key_columns != key_columns)
    cursor = {key_columns, {}, key_at(order_by_key(*table_, " DESC") + " LIMIT 1")};
  if (cursor.last.empty()) return {Selection(session_, table_, "LIMIT 0"), std::nullopt};

  std::string where = "WHERE " + compare_key("<=", cursor.last);
  if (!cursor.after.empty()) where += " AND " + compare_key(">", cursor.after);
  std::optional<ScanKey> end;
  if (!filter_.condition.empty() && !filter_.selective) {
    // However few rows match, one read looks at no more than so many.
    ScanKey bound = key_at(fmt::format("{} {} LIMIT 1 OFFSET {}", where, order_by_key(*table_), kMostRows - 1));
    if (!bound.empty()) where += " AND " + compare_key("<=", end.emplace(std::move(bound)));
  }
  if (!filter_.condition.empty()) where += " AND " + enclose_condition(filter_.condition);
  Selection rows(session_, table_, fmt::format("{} {} LIMIT {}", where, order_by_key(*table_), rows_per_chunk_),
                 3 * kChunkBytes);
  if (rows.cut_short() || rows.size() == rows_per_chunk_) {
    end = scan_key(rows[rows.size() - 1]);
    const size_t row_bytes = rows.bytes() / rows.size() + table_->columns.size() * sizeof(std::string_view);
    rows_per_chunk_ = std::clamp<size_t>(kChunkBytes / row_bytes, 1, std::min(kMostRows, 8 * rows_per_chunk_));
  }
  return {std::move(rows), std::move(end)};
}

ScanKey TableScan::key_at(std::string_view clauses) {
  TableDef key_only{table_->name};
  for (const size_t column : table_->key) {
    key_only.key.push_back(key_only.columns.size());
    key_only.columns.push_back(table_->columns[column]);
  }
  const Selection rows(session_, std::make_shared<const TableDef>(std::move(key_only)), clauses);
  return rows.size() == 0 ? ScanKey() : scan_key(rows[0]);
}

// Spelt out, since the server makes no index range of (a, b) > (1, 2).
std::string TableScan::compare_key(std::string_view operation, const ScanKey& key) const {
  std::string sql;
  for (size_t i = table_->key.size(); i-- > 0;) {
    const Column& column = table_->columns[table_->key[i]];
    const std::string name = quote_name(column.name);
    const std::string value = literal(column, key.at(i));
    sql = sql.empty() ? fmt::format("{} {} {}", name, operation, value)
                      : fmt::format("({0} {1} {2} OR {0} = {2} AND {3})", name, operation[0], value, sql);
  }
  return sql;
}

uint64_t estimated_rows(Session& session, const TableName& table) {
  return std::stoull("0" +
                     session.value(fmt::format(
                         "SELECT TABLE_ROWS FROM information_schema.TABLES WHERE TABLE_SCHEMA = {} AND TABLE_NAME = {}",
                         quote_text(table.database), quote_text(table.table))));
}

}  // namespace binlog
