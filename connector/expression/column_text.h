#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "binlog/value/table.h"
#include "connector/config/column_config.h"

namespace connector {

// What append_text writes for the column when it equals `literal`: 19.90 for 19.9, 1 for true, `paid` for an ENUM's
// `PAID`. Empty if no value of the column does.
std::optional<std::string> text_in_column(const binlog::Column& column, std::string_view literal);

// The same for each value of a condition. Throws ConfigError for a missing column, or a value that it cannot hold.
std::vector<std::string> texts_in_column(const binlog::TableDef& table, const Condition& condition);

// The fix for a literal that the column cannot hold.
std::string suggest_literal(const binlog::Column& column, std::string_view literal);

}  // namespace connector
