#include "connector/rules/output.h"

#include <cstring>

#include "base/prefetch.h"
#include "binlog/value/identity.h"

namespace connector {
namespace {

constexpr uint32_t kNull = UINT32_MAX;

}  // namespace

void Output::add(Outcome outcome, const std::shared_ptr<const BoundRule>& bound, const binlog::Row& row) {
  const BoundRule& rule = *bound;
  keep(bound);
  outcome.rule = &rule;
  outcome.has_row = static_cast<bool>(row);
  outcome.origin = row.origin();
  outcome.cells = cells_.size();
  for (const size_t column : rule.kept_columns) {
    const uint32_t size = row.is_null(column) ? kNull : row.cell(column).size();
    cells_.append(reinterpret_cast<const char*>(&size), sizeof size).append(row.cell(column));
  }
  if (rule.config->writes_back()) {
    std::string expected = rule.table->name.table;
    for (const size_t column : std::span(rule.kept_columns).subspan(rule.table->key.size())) {
      binlog::append_cell(expected, row, column);
    }
    // A literal can have two characters for each byte.
    mark_bytes_ += 2 * (cells_.size() - outcome.cells) + (expected == last_expected_ ? 0 : Marks::kGroupBytes);
    last_expected_ = std::move(expected);
  }
  outcomes.push_back(std::move(outcome));
}

binlog::Row Output::row_of(const Outcome& outcome, std::vector<std::string_view>& cells) const {
  cells.assign(outcome.rule->table->columns.size(), {});
  const char* next = cells_.data() + outcome.cells;
  for (const size_t column : outcome.rule->kept_columns) {
    uint32_t size = 0;
    std::memcpy(&size, next, sizeof size);
    next += sizeof size;
    if (size == kNull) continue;
    cells[column] = {next, size};
    next += size;
  }
  return {*outcome.rule->table, cells, outcome.origin};
}

void Output::take_from(Output& other) {
  messages.append(other.messages);
  for (Outcome& outcome : other.outcomes) outcomes.emplace_back(std::move(outcome)).cells += cells_.size();
  for (const auto& rule : other.rules_) keep(rule);
  cells_ += other.cells_;
  base::prefetch_room(outcomes, sizeof(Outcome));
  base::prefetch_room(cells_, sizeof(uint64_t));
  mark_bytes_ += other.mark_bytes_;
  other.clear();
}

void Output::clear() {
  messages.clear();
  outcomes.clear();
  if (rules_.size() > 1) rules_.clear();
  cells_.clear();
  mark_bytes_ = 0;
}

}  // namespace connector
