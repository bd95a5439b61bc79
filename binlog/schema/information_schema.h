#pragma once

#include <span>
#include <string>
#include <vector>

#include "binlog/client/session.h"
#include "binlog/schema/foreign_key.h"
#include "binlog/schema/table_schema.h"

namespace binlog {

// What the server's catalogue says now. Each call takes a few queries, however many tables it is about.

// The base tables that the account can see, in order.
std::vector<TableName> list_tables(Session& session);

// Leaves out tables that do not exist.
std::vector<SchemaChange> read_schemas(Session& session, std::span<const TableName> tables);

// Whole definitions, under which a selected row has the values that it has in the log. Leaves out missing tables.
std::vector<TablePtr> read_tables(Session& session, std::span<const TableName> tables);

// Whether the server logs the rows that a foreign key's CASCADE or SET NULL changes.
bool logs_cascades(Session& session);

// The foreign keys by which rows of these tables change without the log showing it, by table and name.
// SELECT on a table is enough to see its keys.
std::vector<ForeignKey> read_cascading_keys(Session& session, std::span<const TableName> tables);

}  // namespace binlog
