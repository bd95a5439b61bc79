#pragma once

#include <string>

#include "binlog/value/value.h"

namespace connector {

// Appends what append_json would, without quotes or escapes: for keys and templates. NULL appends nothing, and a JSON
// column keeps the server's spacing.
void append_text(std::string& out, const binlog::Value& value);

}  // namespace connector
