#include "binlog/schema/indexes.h"

#include <fmt/core.h>

namespace binlog {

std::vector<Index> read_indexes(Session& session, const TableName& table) {
  enum Field { name, non_unique, visible, type, column, expression, prefix, direction };
  const Result parts =
      session.query(fmt::format("SELECT INDEX_NAME, NON_UNIQUE, IS_VISIBLE, INDEX_TYPE, COLUMN_NAME, EXPRESSION, "
                                "COALESCE(SUB_PART, 0), COLLATION "
                                "FROM information_schema.STATISTICS WHERE TABLE_SCHEMA = {} AND TABLE_NAME = {} ORDER "
                                "BY INDEX_NAME, SEQ_IN_INDEX",
                                quote_text(table.database), quote_text(table.table)));
  std::vector<Index> indexes;
  for (const auto& row : parts.rows) {
    if (indexes.empty() || indexes.back().name != row[name]) {
      indexes.push_back({row[name], row[non_unique] == "0", row[visible] == "YES", row[type] == "BTREE"});
    }
    indexes.back().parts.push_back(
        {row[column], row[expression], static_cast<uint32_t>(std::stoul(row[prefix])), row[direction] == "D"});
  }
  return indexes;
}

}  // namespace binlog
