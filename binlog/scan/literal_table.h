#pragma once

#include <string>
#include <vector>

#include "binlog/client/dialect.h"
#include "binlog/value/table.h"

namespace binlog {

// A derived table of constants, without its alias. Each row is a list of literals, and the columns are called
// column_0 and so on. There must be a row.
std::string literal_table(const Dialect& dialect, const std::vector<std::vector<std::string>>& rows);

// Gives a number or a date the type of its column. The older servers miss values whose type they have to guess.
std::string with_type_of(const Column& column, const std::string& sql);

}  // namespace binlog
