#pragma once

#include <string>
#include <string_view>

namespace binlog {

// Appends a binary JSON document as the server prints it. Throws Malformed.
void append_json_text(std::string& out, std::string_view document);

}  // namespace binlog
