#pragma once

#include <span>
#include <string>
#include <string_view>

#include "binlog/value/row.h"

namespace binlog {

// SQL that equals a value in its column, for a Session.
std::string sql_literal(const Value& value);
// Takes the zone off a TIMESTAMP's `sql_literal`, since not every server reads one.
std::string utc_literal(std::string literal);

// A literal to compare with a column of another table. Numbers are quoted, or the server would compare a VARCHAR's text
// as numbers, without its index.
std::string comparable_literal(const Row& row, size_t column);

// Bytes as a string of a collation, whatever it is compared with.
std::string string_literal(std::string_view bytes, const Charset& charset);

// What UNIX_TIMESTAMP gives: 1741064767.120
std::string epoch_seconds(const Timestamp& value);

// A user's condition, which may end in a comment.
inline std::string enclose_condition(std::string_view sql) { return "(" + std::string(sql) + "\n)"; }

// Empty for a table without a key.
std::string order_by_key(const TableDef& table);

// Whether the text is one literal of the forms that `sql_literal` writes, and nothing more.
bool is_sql_literal(std::string_view text);

// (`a`, `b`) IN ((1, 2), (3, 4)). `literals` holds one row after another, and is not empty.
std::string sql_in(std::span<const std::string> columns, std::span<const std::string> literals);

}  // namespace binlog
