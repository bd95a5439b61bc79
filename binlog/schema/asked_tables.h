#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>

#include "binlog/client/session.h"

namespace binlog {

// The tables that a query of the server's catalogue is about, which may list them in another letter case.
class AskedTables {
 public:
  // At least one. Throws as Session does.
  AskedTables(Session& session, std::span<const TableName> tables);

  // A condition that the catalogue's indexes can serve. It lets through more than these tables.
  std::string condition(std::string_view database_column = "TABLE_SCHEMA") const;
  // The name under which a listed table was asked for; null if it was not.
  const TableName* find(const TableName& listed) const;

 private:
  std::map<TableName, TableName> by_listed_name_;
};

}  // namespace binlog
