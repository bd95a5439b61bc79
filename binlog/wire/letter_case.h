#pragma once

#include <string>
#include <string_view>

#include "binlog/wire/table_name.h"

namespace binlog {

bool is_ascii(std::string_view text);

// A UTF-8 name in lower case, in which the server compares columns and indexes.
std::string lower_case(std::string_view name);

// The name under which the server stores a table, where `fold_case` is its lower_case_table_names != 0.
inline TableName stored_name(const TableName& name, bool fold_case) {
  return fold_case ? TableName{lower_case(name.database), lower_case(name.table)} : name;
}

}  // namespace binlog
