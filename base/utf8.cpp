#include "base/utf8.h"

#include <boost/locale/encoding_utf.hpp>
#include <cstdint>
#include <cstring>

namespace base {
namespace {

bool starts_with_ascii_word(std::string_view text) {
  uint64_t word = 0;
  if (text.size() < sizeof word) return false;
  std::memcpy(&word, text.data(), sizeof word);
  return (word & 0x8080808080808080) == 0;
}

// The bytes of the first character, or 0 if there is none (Unicode, table 3-7).
size_t character_size(std::string_view text) {
  const auto byte = [&](size_t at) { return static_cast<uint8_t>(text[at]); };
  const uint8_t lead = byte(0);
  if (lead < 0x80) return 1;
  const size_t size = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  if (lead < 0xc2 || lead > 0xf4 || text.size() < size) return 0;
  const uint8_t lowest = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
  const uint8_t highest = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
  if (byte(1) < lowest || byte(1) > highest) return 0;
  for (size_t at = 2; at < size; ++at) {
    if ((byte(at) & 0xc0) != 0x80) return 0;
  }
  return size;
}

// The text from its first invalid byte on.
std::string_view skip_valid(std::string_view text) {
  while (starts_with_ascii_word(text)) text.remove_prefix(sizeof(uint64_t));
  while (!text.empty()) {
    const size_t size = character_size(text);
    if (size == 0) break;
    text.remove_prefix(size);
  }
  return text;
}

}  // namespace

bool is_utf8(std::string_view text) { return skip_valid(text).empty(); }

void repair_utf8(std::string& text) {
  for (std::string_view rest = skip_valid(text); !rest.empty(); rest = skip_valid(rest)) {
    text[text.size() - rest.size()] = '?';
  }
}

std::u16string to_utf16(std::string_view text) {
  return boost::locale::conv::utf_to_utf<char16_t>(text.data(), text.data() + text.size());
}

std::string to_utf8(std::u16string_view text) {
  return boost::locale::conv::utf_to_utf<char>(text.data(), text.data() + text.size());
}

}  // namespace base
