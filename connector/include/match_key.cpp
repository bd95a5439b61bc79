#include "connector/include/match_key.h"

#include <algorithm>

#include "binlog/sql/literal.h"
#include "connector/expression/column_text.h"
#include "connector/format/value_text.h"

namespace connector {
namespace {

using enum binlog::ColumnType;

bool is_exact_number(const binlog::Column& column) { return column.is_any({integer, decimal}); }

void append_comparable(std::string& out, const binlog::Value& value, const binlog::Column& ours,
                       const binlog::Column& theirs) {
  if (ours.type == integer && theirs.type == integer) return append_text(out, value);
  std::string text;
  const auto* bytes = std::get_if<binlog::Bytes>(&value);
  bytes != nullptr ? void(text = bytes->data) : append_text(text, value);
  if (theirs.is_string()) return theirs.charset.append_sort_key(out, text);
  // Sessions are in UTC, where a TIMESTAMP equals the DATETIME of the same digits.
  if (ours.type == timestamp) text.pop_back();
  if (theirs.type == timestamp) text += 'Z';
  out += text_in_column(theirs, text).value_or(text);
}

}  // namespace

MatchColumns::MatchColumns(const Naming& naming, const RuleConfig& rule, const Include& include, binlog::TablePtr table)
    : table_(std::move(table)) {
  const RuleTable theirs(naming, rule, *table_);
  for (const ColumnPair& pair : include.match) columns_.push_back(theirs.find(pair.theirs));
}

void MatchColumns::append_key(std::string& out, const binlog::Row& row, std::span<const size_t> columns) const {
  std::string scratch;
  for (size_t i = 0; i < columns.size(); ++i) {
    const size_t start = out.size();
    append_comparable(out, row.value(columns[i], scratch), row.table().columns[columns[i]],
                      table_->columns[columns_[i]]);
    const auto size = static_cast<uint32_t>(out.size() - start);  // so that no run of values looks like another
    out.append(reinterpret_cast<const char*>(&size), sizeof size);
  }
}

void MatchColumns::append_literals(std::vector<std::string>& out, const binlog::Row& parent,
                                   std::span<const size_t> columns) const {
  std::string scratch;
  for (size_t i = 0; i < columns.size(); ++i) {
    // In a list, the server would compare quoted digits with a number as floating point.
    const bool numbers =
        is_exact_number(parent.table().columns[columns[i]]) && is_exact_number(table_->columns[columns_[i]]);
    out.push_back(numbers ? binlog::sql_literal(parent.value(columns[i], scratch))
                          : binlog::comparable_literal(parent, columns[i]));
  }
}

bool has_null(const binlog::Row& row, std::span<const size_t> columns) {
  return std::ranges::any_of(columns, [&](size_t column) { return row.is_null(column); });
}

}  // namespace connector
