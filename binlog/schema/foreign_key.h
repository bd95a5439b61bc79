#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "binlog/wire/table_name.h"

namespace binlog {

// Its columns are in the letter case that the statement or the catalogue had, which the server ignores.
struct ForeignKey {
  enum class Action : uint8_t { none, cascade, set_null };

  std::string name;  // in lower case; empty if a statement left the choice to the server
  TableName table;
  std::vector<std::string> columns;
  TableName parent;
  std::vector<std::string> parent_columns;  // empty for the primary key of a parent whose schema is not known
  Action on_delete = Action::none;
  Action on_update = Action::none;

  bool operator==(const ForeignKey&) const = default;
};

}  // namespace binlog
