#pragma once

#include <span>
#include <string>

#include "binlog/value/identity.h"
#include "connector/config/column_config.h"

namespace connector {

// Throws ConfigError, with the line and the nearest name, if the table has no such column.
size_t find_column(const binlog::TableDef& table, const ColumnName& column);

// Appends what `for_identity` visits, alike for a row from the log and one from a scan.
void append_identity(std::string& out, const binlog::Row& row, std::string& scratch);

// {"id":42}
void append_object(std::string& out, const binlog::Row& row, std::span<const size_t> columns);
// The same for the key, without the `hidden` columns.
void append_key_object(std::string& out, const binlog::Row& row, std::span<const size_t> hidden = {});

// For errors: `the row id=42 of shop.orders`. It shows no column but the key's, and none that is `hidden`.
std::string describe_row(const binlog::Row& row, std::span<const size_t> hidden);

}  // namespace connector
