#pragma once

#include <span>

#include "binlog/search/later_ddl.h"

namespace binlog {

// Ways to learn what tables looked like where a stream is. They leave out what is not certain, and may bring more than
// was asked for. All use the session of `source`, and `later` must have been moved to the stream.

// From the steps of a history that lie ahead of the stream.
Schemas recall_schemas(LaterDdl& later, std::span<const SchemaStep> steps);

// From the server's catalogue, with the outlines of the `databases` that are given. DDL that lies behind the stream
// must have committed. It may leave out a table that the log is going to drop or make.
Schemas survey_schemas(Source& source, LaterDdl& later, std::span<const TableName> tables,
                       std::span<const SchemaChange> databases);

// From the catalogue too, for tables whose DDL may still be under way, under whatever names they have by now. It holds
// such DDL off while it reads each table, and leaves out one that stays locked for a second.
Schemas pin_schemas(Source& source, LaterDdl& later, std::span<const TableName> tables);

// Follows the DDL from the oldest log up to `at`, which finds the tables that were made in that stretch.
// `databases` are outlines that hold at `at`.
Schemas schemas_made_before(Source& source, const FilePosition& at, Schemas databases);

}  // namespace binlog
