#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <map>
#include <span>
#include "binlog/client/session.h"

namespace binlog {

struct Index {
  struct Part {
    std::string column;      // empty for an expression
    std::string expression;  // as the server prints it
    uint32_t prefix = 0;     // 0 for the whole column
    bool descending = false;
  };

  std::string name;
  bool unique = false;
  bool visible = true;  // a statement may name it
  bool ordered = true;  // a B-tree, and not FULLTEXT, SPATIAL or HASH
  std::vector<Part> parts;
};

// All the indexes that a table has now, by name; none if it is gone. Throws as Session does.
std::vector<Index> read_indexes(Session& session, const TableName& table);
// The same for each of at least one table.
std::map<TableName, std::vector<Index>> read_indexes(Session& session, std::span<const TableName> tables);

}  // namespace binlog
