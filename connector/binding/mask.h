#pragma once

#include "connector/config/encoding_config.h"
#include "connector/format/record.h"

namespace connector {

// Puts one of Debezium's masks on a member of a row, which is the table's `column`. A mask suits only text, and
// `length` bytes too: any other type is a ConfigError, unless `quirks` lets it pass as Debezium does.
void apply_mask(const Mask& mask, const binlog::TableDef& table, size_t column, bool quirks, RecordField& member);

}  // namespace connector
