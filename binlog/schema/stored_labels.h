#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "binlog/client/session.h"

namespace binlog {

// The labels of an ENUM or SET column, whose COLUMN_TYPE in the catalogue is `declared_type`. That text is in utf8mb3
// and has `?` for an emoji; only then is the server asked. Throws Fault rather than guess.
std::vector<std::string> stored_labels(Session& session, const TableName& table, std::string_view column,
                                       std::string_view declared_type);

}  // namespace binlog
