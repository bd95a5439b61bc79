#include "binlog/schema/asked_tables.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace binlog {

AskedTables::AskedTables(Session& session, std::span<const TableName> tables) {
  const bool has_capitals =
      std::ranges::any_of(tables, [](const TableName& table) { return stored_name(table, true) != table; });
  const bool fold_case = has_capitals && session.value("SELECT @@lower_case_table_names") != "0";
  for (const TableName& table : tables) by_listed_name_.emplace(stored_name(table, fold_case), table);
}

std::string AskedTables::condition(std::string_view database_column) const {
  std::set<std::string> databases;
  std::set<std::string> names;
  for (const auto& [listed, table] : by_listed_name_) {
    databases.insert(quote_text(table.database));
    names.insert(quote_text(table.table));
  }
  return fmt::format("{} IN ({}) AND TABLE_NAME IN ({})", database_column, fmt::join(databases, ","),
                     fmt::join(names, ","));
}

const TableName* AskedTables::find(const TableName& listed) const {
  const auto found = by_listed_name_.find(listed);
  return found == by_listed_name_.end() ? nullptr : &found->second;
}

}  // namespace binlog
