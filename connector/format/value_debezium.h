#pragma once

#include <string>

#include "binlog/value/table.h"
#include "binlog/value/value.h"

namespace connector {

// Appends a value as Debezium 3's MySQL connector and Kafka's JsonConverter do with their default settings.
// Overwrites `scratch`, which must not be the one that `value` borrows from.
void append_debezium(std::string& out, const binlog::Column& column, const binlog::Value& value, std::string& scratch);

}  // namespace connector
