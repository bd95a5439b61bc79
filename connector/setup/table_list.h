#pragma once

#include <string>
#include <vector>

#include "binlog/schema/table_filter.h"

namespace connector {

// The pattern that has # for each run of digits in a name, and so matches all of a table's shards.
binlog::TablePattern shard_pattern(const binlog::TableName& table);

// Names tables for a person, in a line or two however many there are: "shop.a and shop.t_0 … shop.t_63". Shards stand
// together, so that a stray table shows beside them.
std::string name_tables(const std::vector<binlog::TableName>& tables);

}  // namespace connector
