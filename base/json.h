#pragma once

#include <string>
#include <string_view>

namespace base {

// Appends a JSON string, with its quotes. Bytes above 0x7f are copied as they are.
void append_json_string(std::string& out, std::string_view utf8);
// For a quote, a backslash or a control character.
void append_json_escape(std::string& out, char byte);
// Whether the text needs no escape between its quotes.
bool is_plain_json(std::string_view utf8);

// Appends padded base64, without quotes.
void append_base64(std::string& out, std::string_view bytes);

// Appends two digits for each byte, in lower case.
void append_hex(std::string& out, std::string_view bytes);

}  // namespace base
