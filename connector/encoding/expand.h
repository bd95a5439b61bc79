#pragma once

#include <string>
#include <string_view>

#include "connector/encoding/json_writer.h"

namespace connector {

// Appends a JSON object as Debezium's outbox router expands it: without the members that are null or an empty list,
// and with the same members in all objects of a list. Returns false, and appends nothing, for any other text.
// Throws Unsendable if it is nested more than 128 deep.
bool append_expanded(std::string& out, std::string_view text, const JsonNodeWriter& writer);

}  // namespace connector
