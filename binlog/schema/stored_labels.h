#pragma once

#include <string>
#include <string_view>

#include "binlog/client/session.h"
#include "binlog/schema/table_schema.h"

namespace binlog {

// Gives an ENUM or SET column its labels. `declared_type` is its COLUMN_TYPE in the catalogue, which is in utf8mb3 and
// has `?` for an emoji; only then is the server asked. Throws Fault rather than guess.
void read_stored_labels(Session& session, const TableName& table, std::string_view declared_type,
                        const std::string& charset, SchemaColumn& column);

}  // namespace binlog
