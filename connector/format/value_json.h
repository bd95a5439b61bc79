#pragma once

#include <string>

#include "binlog/value/value.h"

namespace connector {

// Appends the readable and exact JSON form that docs/messages.md describes. A JSON column is nested, without spaces.
void append_json(std::string& out, const binlog::Value& value);

}  // namespace connector
