#include "binlog/schema/indexes.h"

#include <fmt/core.h>

namespace binlog {

std::vector<Index> read_indexes(Session& session, const TableName& table) {
  // Servers differ in their columns.
  const Result parts = session.query(
      fmt::format("SELECT * FROM information_schema.STATISTICS WHERE TABLE_SCHEMA = {} AND TABLE_NAME = {} "
                  "ORDER BY INDEX_NAME, SEQ_IN_INDEX",
                  quote_text(table.database), quote_text(table.table)));
  std::vector<Index> indexes;
  for (size_t row = 0; row < parts.rows.size(); ++row) {
    const auto at = [&](std::string_view heading) { return parts.at(row, heading); };
    const bool visible = at("IS_VISIBLE") != "NO" && at("IGNORED") != "YES";
    // No statement can use it, or lock by it.
    if (!visible && !session.dialect().has_invisible_indexes) continue;
    if (indexes.empty() || indexes.back().name != at("INDEX_NAME"))
      indexes.push_back({at("INDEX_NAME"), at("NON_UNIQUE") == "0", visible, at("INDEX_TYPE") == "BTREE"});
    indexes.back().parts.push_back({at("COLUMN_NAME"), at("EXPRESSION"),
                                    static_cast<uint32_t>(std::stoul("0" + at("SUB_PART"))), at("COLLATION") == "D"});
  }
  return indexes;
}

}  // namespace binlog
