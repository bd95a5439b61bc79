#pragma once

#include <span>
#include <string>
#include <vector>

#include "binlog/client/session.h"
#include "binlog/schema/table_schema.h"

namespace binlog {

// What the server's catalogue says now. Each call takes a few queries, however many tables it is about.

// The base tables that the account can see, in order.
std::vector<TableName> list_tables(Session& session);

// Leaves out tables that do not exist.
std::vector<SchemaChange> read_schemas(Session& session, std::span<const TableName> tables);

// Whole definitions, under which a selected row has the values that it has in the log. Leaves out missing tables.
std::vector<TablePtr> read_tables(Session& session, std::span<const TableName> tables);

// Describes each foreign key whose CASCADE or SET NULL changes rows of these tables without the log showing it.
std::vector<std::string> cascading_keys(Session& session, std::span<const TableName> tables);

}  // namespace binlog
