#pragma once

#include <map>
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

// Leaves out tables that do not exist. DDL meanwhile can leave one out too, or mix two of its states.
std::vector<SchemaChange> read_schemas(Session& session, std::span<const TableName> tables);

// The outline of each database that the account can see. It `lists_tables` if the account sees all of those.
std::vector<SchemaChange> read_databases(Session& session);

// Whether this is one of Alibaba's servers, which can give a table without a primary key a column that only the log
// shows.
bool hides_row_ids(Session& session);

// The server's guess for each of at least one table.
std::map<TableName, uint64_t> estimate_rows(Session& session, std::span<const TableName> tables);

// The log has the steps of a sequence as the rows of a table.
bool is_sequence(Session& session, const TableName& name);

// Whole definitions, under which a selected row has the values that it has in the log. Leaves out missing tables.
std::vector<TablePtr> read_tables(Session& session, std::span<const TableName> tables);

// Whether the server logs the rows that a foreign key's CASCADE or SET NULL changes.
bool logs_cascades(Session& session);

// The foreign keys by which rows of these tables change without the log showing it, by table and name.
// SELECT on a table is enough to see its keys.
std::vector<ForeignKey> read_cascading_keys(Session& session, std::span<const TableName> tables);
// The same for any key, of at least one table.
std::vector<ForeignKey> read_foreign_keys(Session& session, std::span<const TableName> tables,
                                          bool only_cascading = false);

}  // namespace binlog
