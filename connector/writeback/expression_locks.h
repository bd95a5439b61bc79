#pragma once

#include <string_view>

#include "binlog/schema/indexes.h"
#include "connector/writeback/key_list.h"

namespace connector {

// Locks the entries that `rows`, which the session has locked, have in a functional index, without waiting. Returns
// the rows whose entries another transaction holds. Entries that no lookup leads to are left alone: those where the
// expression is NULL, and those of a multi-valued index. Throws as a Session does.
Rows lock_by_expression(binlog::Session& session, const binlog::TableName& table, std::string_view key_hint,
                        const binlog::Index& index, const KeyList& keys, const Rows& rows);

}  // namespace connector
