#include "connector/writeback/key_list.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "base/assert.h"

namespace connector {
namespace {

// The server tries a CASE's branches one by one, so two levels of about the root of 1,000 keep each row's work small.
constexpr size_t kBranches = 32;

}  // namespace

Rows without(const Rows& rows, const Rows& others) {
  Rows rest;
  std::ranges::set_difference(rows, others, std::back_inserter(rest));
  return rest;
}

Rows KeyList::distinct() const {
  Rows rows;
  std::unordered_set<std::string> seen(literals_.size());
  for (size_t row = 0; row * columns_.size() < literals_.size(); ++row) {
    if (seen.insert(tuple(row)).second) rows.push_back(row);
  }
  return rows;
}

std::vector<std::string> KeyList::keys_of(const Rows& rows) const {
  std::vector<std::string> literals;
  for (const size_t row : rows) std::ranges::copy(key(row), std::back_inserter(literals));
  return literals;
}

std::string KeyList::tuple(size_t row) const {
  return columns_.size() == 1 ? key(row).front() : fmt::format("({})", fmt::join(key(row), ","));
}

std::string KeyList::in(std::span<const size_t> rows, std::string_view prefix) const {
  std::string sql = "(";
  for (const std::string& column : columns_) sql.append(prefix).append(binlog::quote_name(column)) += ',';
  sql.back() = ')';
  sql += " IN (";
  for (const size_t row : rows) sql.append(tuple(row)) += ',';
  sql.back() = ')';
  return sql;
}

std::string KeyList::place(std::span<const size_t> rows, std::string_view prefix) const {
  const size_t step = rows.size() > kBranches ? kBranches : 1;
  std::string sql = "CASE";
  for (size_t first = 0; first < rows.size(); first += step) {
    const auto some = rows.subspan(first, std::min(step, rows.size() - first));
    sql += fmt::format(" WHEN {} THEN {}", in(some, prefix), step == 1 ? std::to_string(some[0]) : place(some, prefix));
  }
  return sql + " END";
}

Rows read_places(binlog::Session& session, std::string_view sql) {
  Rows rows;
  for (const auto& row : session.query(sql).rows) {
    ASSERT_HOLDS(!row[0].empty());
    rows.push_back(std::stoull(row[0]));
  }
  std::ranges::sort(rows);
  return rows;
}

}  // namespace connector
