#pragma once

#include <span>
#include <vector>

#include "binlog/client/source.h"
#include "binlog/schema/catalog.h"

namespace binlog {

// Two ways to learn what tables looked like at a point of the log. Both read the log on a connection of their own.

// Takes the schemas of today, and looks ahead from `at` to leave out each table that has had DDL since.
// Inside a transaction, DDL before `here` does not count: it is the CREATE TABLE that the rows are for.
std::vector<SchemaChange> schemas_unchanged_since(Source& source, const Position& at, std::span<const TableName> tables,
                                                  const FilePosition& here = {});

// Follows the DDL from the oldest log up to `at`, which finds the tables that were made in that stretch.
Catalog schemas_made_before(Source& source, const FilePosition& at);

}  // namespace binlog
