#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "binlog/schema/table_schema.h"
#include "binlog/sql/lexer.h"

namespace binlog {

// How the server comes by the labels of an ENUM or SET. Each function leaves a column without labels if they are in
// doubt. Character sets go by the name of a collation, and an empty one is not known.

// A label as a statement has it, before the column's character set applies.
struct LabelLiteral {
  std::string bytes;
  std::string charset;
  bool may_hide_emoji = false;  // the server printed it, and prints `?` for what utf8mb3 lacks
};
// One that the text does not tell has no value.
using LabelLiterals = std::vector<std::optional<LabelLiteral>>;

// Reads the parenthesised labels in `statement`, which the server may have `printed`.
LabelLiterals read_labels(Lexer& sql, const Statement& statement, bool printed);

// Gives a new column its labels.
void declare_labels(const LabelLiterals& literals, const std::string& charset, SchemaColumn& column);

// The same from the bytes that the server stores.
void store_labels(std::vector<std::string> bytes, const std::string& charset, SchemaColumn& column);

// CONVERT TO CHARACTER SET keeps the bytes of labels, and so may change what they spell.
void convert_labels(const std::string& charset, SchemaColumn& column);

}  // namespace binlog
