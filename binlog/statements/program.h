#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "binlog/sql/statement.h"

namespace binlog {

// Something that DDL makes and drops. Names of triggers and routines are in lower case.
struct Object {
  enum class Kind : uint8_t {
    database,
    relation,  // a table or a view
    columns,   // those of a table
    trigger,
    function,
    procedure,
  };

  Kind kind = Kind::relation;
  TableName name;

  std::string text() const;
  auto operator<=>(const Object&) const = default;
};

// The events that fire triggers, as bits.
inline constexpr unsigned kOnInsert = 1;
inline constexpr unsigned kOnUpdate = 2;
inline constexpr unsigned kOnDelete = 4;

struct Write {
  std::vector<TableName> tables;
  std::string column;  // if set, only the table with this column is written
  unsigned events = 0;
};

// What the text of a statement, trigger, routine or view may do. It errs on the side of more.
struct Program {
  std::vector<Write> writes;
  std::set<Object> calls;        // built-in functions too
  std::set<TableName> mentions;  // every name that could be a view's
  bool understood = true;
  // Of a trigger.
  TableName table;
  unsigned event = 0;
  // Of a view: what a write to it may write.
  std::vector<TableName> sources;
};

using ProgramPtr = std::shared_ptr<const Program>;

Program read_program(const Statement& statement, bool fold_case);

struct ObjectChange {
  Object object;
  bool existed = true;
  bool exists = true;
  ProgramPtr program;                 // of a trigger, routine or view that this defines
  std::optional<TableName> new_name;  // of a relation that this renames
};

// What a statement makes, drops, renames or redefines.
std::vector<ObjectChange> read_object_changes(const Statement& statement, bool fold_case);

}  // namespace binlog
