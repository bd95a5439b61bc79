#pragma once

#include "binlog/schema/table_edit.h"
#include "binlog/sql/lexer.h"

namespace binlog {

// Each reads clauses that the server has accepted into `edit`. A clause that is not understood sets `edit.unreadable`,
// or throws Unreadable if the next clause cannot be found either.

// The parenthesised columns and keys of a CREATE TABLE, and its options.
// `printed` is for text that the server wrote, in which a `?` in a label may stand for an emoji.
void read_table_elements(Lexer& sql, const Statement& statement, bool printed, TableEdit& edit);

// All that follows the table's name in an ALTER TABLE.
void read_alterations(Lexer& sql, const Statement& statement, TableEdit& edit);

// Takes IF EXISTS or IF NOT EXISTS, and says whether it was there.
bool accept_condition(Lexer& sql);

// The parenthesised parts of an index, whose `name` is empty if it has none.
void read_index_parts(Lexer& sql, const std::string& name, bool unique, TableEdit& edit);

// What a run of options of a table or a database makes its character set; no value if they do not say.
std::optional<std::string> read_default_charset(Lexer& sql, const Statement& statement);
// What `read_default_charset` and `TableEdit::charset` have for CONVERT TO CHARACTER SET DEFAULT.
inline constexpr std::string_view kDatabaseCharset = "default";

}  // namespace binlog
