#pragma once

#include <string>
#include <string_view>

namespace base {

// Whether the byte is the first of a character.
inline bool starts_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) != 0x80; }

// Strict: no overlong forms and no surrogates.
bool is_utf8(std::string_view text);

// Replaces each byte that is not part of a character with `?`, as the server does when it converts.
void repair_utf8(std::string& text);

// The text as Java holds it. It must be valid.
std::u16string to_utf16(std::string_view text);
// Leaves out a surrogate that lacks its partner.
std::string to_utf8(std::u16string_view text);

}  // namespace base
