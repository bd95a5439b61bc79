#pragma once

#include "binlog/schema/table_edit.h"
#include "binlog/sql/lexer.h"

namespace binlog {

// Each reads clauses that the server has accepted into `edit`. One that it cannot follow sets `edit.unreadable`, or
// throws Unreadable if the next cannot be found either.

// The parenthesised columns and keys of a CREATE TABLE.
// `printed` is for text that the server wrote, in which a `?` in a label may stand for an emoji.
void read_table_elements(Lexer& sql, bool printed, TableEdit& edit);

// All that follows the table's name in an ALTER TABLE.
void read_alterations(Lexer& sql, TableEdit& edit);

// The parenthesised parts of an index, whose `name` is empty if it has none.
void read_index_parts(Lexer& sql, const std::string& name, bool unique, TableEdit& edit);

// The parenthesised labels of an ENUM or SET. One that the text does not tell for certain has no value.
std::vector<std::optional<std::string>> read_labels(Lexer& sql, bool printed);

}  // namespace binlog
