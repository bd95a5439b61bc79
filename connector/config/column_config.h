#pragma once

#include <string>
#include <vector>

namespace connector {

// How a config speaks of columns. Each `origin` in a config is FILE:LINE.

// What follows the | in "created_at | epoch_ms".
struct Conversion {
  enum class Kind { none, instant, local, epoch_ms, number, text, boolean, json, uuid, int32, int64, pattern };

  Kind kind = Kind::none;
  std::string written;  // its name, or the pattern
};

struct ColumnName {
  std::string name;
  std::string origin;
  // Only in fields and templates, where `name` is an expression unless the table has a column of that name.
  Conversion conversion;
  bool may_be_expression = false;
};

// An expression as it is written; empty for none.
struct ExpressionText {
  std::string text;
  std::string origin;

  explicit operator bool() const { return !text.empty(); }
  // Ignores `origin`, so that a rule can move in its file.
  bool operator==(const ExpressionText& other) const { return text == other.text; }
};

// One entry of `when`, `was` or `from`; or, with a single value, of `set` or `give_up`.
struct Condition {
  ColumnName column;
  std::vector<std::string> any_of;  // numbers and booleans as TOML writes them
  bool or_null = false;
  bool or_not_null = false;

  // Ignores the origin, so that a rule can move in its file.
  bool operator==(const Condition& other) const {
    return column.name == other.column.name && any_of == other.any_of && or_null == other.or_null &&
           or_not_null == other.or_not_null;
  }
};

// One entry of a `match`: a column of the other table, and the rule's own that it must equal.
struct ColumnPair {
  ColumnName theirs;
  ColumnName ours;
};

}  // namespace connector
