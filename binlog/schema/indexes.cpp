#include "binlog/schema/indexes.h"

#include "binlog/schema/asked_tables.h"

namespace binlog {

std::vector<Index> read_indexes(Session& session, const TableName& table) {
  return read_indexes(session, std::span(&table, 1))[table];
}

std::map<TableName, std::vector<Index>> read_indexes(Session& session, std::span<const TableName> tables) {
  const AskedTables asked(session, tables);
  // Servers differ in their columns.
  const Result parts = session.query("SELECT * FROM information_schema.STATISTICS WHERE " + asked.condition() +
                                     " ORDER BY INDEX_NAME, SEQ_IN_INDEX");
  std::map<TableName, std::vector<Index>> by_table;
  for (size_t row = 0; row < parts.rows.size(); ++row) {
    const auto at = [&](std::string_view heading) { return parts.at(row, heading); };
    const TableName* table = asked.find({at("TABLE_SCHEMA"), at("TABLE_NAME")});
    if (table == nullptr) continue;
    std::vector<Index>& indexes = by_table[*table];
    const bool visible = at("IS_VISIBLE") != "NO" && at("IGNORED") != "YES";
    // No statement can use it, or lock by it.
    if (!visible && !session.dialect().has_invisible_indexes) continue;
    if (indexes.empty() || indexes.back().name != at("INDEX_NAME"))
      indexes.push_back({at("INDEX_NAME"), at("NON_UNIQUE") == "0", visible, at("INDEX_TYPE") == "BTREE"});
    indexes.back().parts.push_back({at("COLUMN_NAME"), at("EXPRESSION"),
                                    static_cast<uint32_t>(std::stoul("0" + at("SUB_PART"))), at("COLLATION") == "D"});
  }
  return by_table;
}

}  // namespace binlog
