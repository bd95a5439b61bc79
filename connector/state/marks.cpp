#include "connector/state/marks.h"

#include <algorithm>
#include <tuple>

#include "binlog/sql/literal.h"

namespace connector {
namespace {

constexpr size_t kPunctuation = 3;

auto all_but_keys(const MarkGroup& group) {
  return std::tie(group.table, group.rule, group.resent, group.expected, group.key_columns, group.ambiguous);
}

}  // namespace

void Marks::add(const std::string& rule, const binlog::Row& row, bool resent, std::span<const size_t> expected) {
  const binlog::TableDef& table = row.table();
  MarkGroup group{.rule = rule, .table = table.name, .key_columns = table.key_names(), .resent = resent};
  std::string scratch;
  for (const size_t column : table.key) group.keys.push_back(binlog::sql_literal(row.value(column, scratch)));
  for (const size_t column : expected) {
    group.expected.push_back({table.columns[column].name, binlog::sql_literal(row.value(column, scratch))});
  }
  add(std::move(group));
}

void Marks::add(MarkGroup group) {
  for (const std::string& key : group.keys) bytes_ += key.size() + kPunctuation;
  const auto same = std::ranges::find(groups_, all_but_keys(group), all_but_keys);
  if (same != groups_.end()) {
    std::ranges::move(group.keys, std::back_inserter(same->keys));
    return;
  }
  bytes_ += kGroupBytes + group.rule.size();
  for (const auto& expectation : group.expected) bytes_ += expectation.literal.size();
  groups_.push_back(std::move(group));
}

size_t Marks::rows() const {
  size_t total = 0;
  for (const MarkGroup& group : groups_) total += group.rows();
  return total;
}

void Marks::take_from(Marks& other) {
  for (MarkGroup& group : other.groups_) add(std::move(group));
  other.groups_.clear();
  other.bytes_ = 0;
}

}  // namespace connector
