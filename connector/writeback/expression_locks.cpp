#include "connector/writeback/expression_locks.h"

#include <fmt/format.h>

#include "base/rebuff.h"

namespace connector {
namespace {

using binlog::Index;
using binlog::quote_name;

constexpr std::string_view kHints = "/*+ SET_VAR(optimizer_switch = 'use_invisible_indexes=on') */";

// information_schema shows an expression with one more level of escapes.
std::string sql_of(const Index::Part& part) {
  if (!part.column.empty()) return quote_name(part.column);
  std::string sql = "(";
  for (size_t i = 0; i < part.expression.size(); ++i) {
    if (part.expression[i] == '\\' && i + 1 < part.expression.size()) ++i;
    sql += part.expression[i];
  }
  return sql + ')';
}

// The index is used only for a constant of the expression's own type. Numbers and times have a coercibility of 5.
std::string literal_of(std::string_view coercibility, std::string_view charset, std::string_view value) {
  if (value.data() == nullptr) return "NULL";
  if (coercibility != "5") return charset == "binary" ? binlog::quote_bytes(value) : binlog::quote_text(value);
  const bool number = value.find_first_not_of("0123456789.", value.starts_with('-') ? 1 : 0) == std::string_view::npos;
  return number && !value.empty() ? std::string(value) : binlog::quote_text(value);
}

// A condition for each row's entry.
std::vector<std::string> read_entries(binlog::Session& session, std::string_view from, const Index& index,
                                      const KeyList& keys, const Rows& rows) {
  std::string columns = keys.place(rows);
  for (const Index::Part& part : index.parts) {
    columns += fmt::format(
        ", COERCIBILITY({0}), CHARSET({0}), IF(CHARSET({0}) = 'binary', CAST({0} AS BINARY), "
        "CAST(CONVERT({0} USING utf8mb4) AS BINARY))",
        sql_of(part));
  }
  std::vector<std::string> entries;
  session.each_row(fmt::format("SELECT {} FROM {} WHERE {}", columns, from, keys.in(rows)), [&](auto cells) {
    const size_t row = std::stoull(std::string(cells[0]));
    std::string entry = keys.in({&row, 1});
    for (size_t i = 0; i < index.parts.size(); ++i) {
      const std::string literal = literal_of(cells[3 * i + 1], cells[3 * i + 2], cells[3 * i + 3]);
      const bool null = literal == "NULL";
      if (null && (index.unique || index.parts[i].column.empty())) return;
      entry += fmt::format(" AND {} {} {}", sql_of(index.parts[i]), null ? "IS" : "=", literal);
    }
    entries.push_back(std::move(entry));
  });
  return entries;
}

bool is_lookup(const binlog::Result& plan, const Index& index, size_t entries) {
  return plan.at(0, "key") == index.name && plan.at(0, "type") != "index" &&
         std::stoull("0" + plan.at(0, "rows")) <= 2 * entries;
}

}  // namespace

// The server uses a functional index only to compare with constants, so no join can reach it.
Rows lock_by_expression(binlog::Session& session, const binlog::TableName& table, std::string_view key_hint,
                        const Index& index, const KeyList& keys, const Rows& rows) {
  try {
    const auto entries = read_entries(session, fmt::format("{} {}", quote_name(table), key_hint), index, keys, rows);
    if (entries.empty()) return {};
    const std::string select = fmt::format("SELECT {} {} FROM {} FORCE INDEX ({}) WHERE {}", kHints, keys.place(rows),
                                           quote_name(table), quote_name(index.name), fmt::join(entries, " OR "));
    if (!is_lookup(session.query("EXPLAIN FORMAT=TRADITIONAL " + select), index, entries.size())) return {};
    // A value that did not survive as text finds no entry, which must not be taken for a lock.
    const Rows found = read_places(session, select);
    return without(found, read_places(session, select + " FOR UPDATE SKIP LOCKED"));
  } catch (const binlog::SqlError& error) {
    // Some expressions cannot stand in a query. The change itself meets any other fault.
    if (error.contended()) throw;
    return {};
  } catch (const base::Rebuff&) {
    return {};
  }
}

}  // namespace connector
