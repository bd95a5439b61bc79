#include "base/json.h"

#include <openssl/evp.h>

#include <cstdint>
#include <cstring>

namespace base {
namespace {

bool needs_escape(char byte) { return static_cast<uint8_t>(byte) < 0x20 || byte == '"' || byte == '\\'; }

// The same for eight bytes at once: subtracting sets the top bit of a byte that was smaller.
bool any_needs_escape(const char* bytes) {
  constexpr uint64_t kEach = 0x0101010101010101;
  uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  const uint64_t control = word - (kEach * 0x20);
  const uint64_t quote = (word ^ (kEach * '"')) - kEach;
  const uint64_t backslash = (word ^ (kEach * '\\')) - kEach;
  return ((control | quote | backslash) & ~word & (kEach * 0x80)) != 0;
}

// The length of the longest prefix that needs no escape.
size_t plain_prefix(std::string_view text) {
  constexpr size_t kWord = sizeof(uint64_t);
  size_t size = 0;
  while (size + kWord <= text.size() && !any_needs_escape(text.data() + size)) size += kWord;
  // Less than a word is left: look at the last word, which overlaps the one before.
  const bool at_tail = size > 0 && size + kWord > text.size();
  if (at_tail && !any_needs_escape(text.data() + text.size() - kWord)) return text.size();
  while (size < text.size() && !needs_escape(text[size])) ++size;
  return size;
}

}  // namespace

void append_json_escape(std::string& out, char byte) {
  constexpr std::string_view kNamed = "\"\\\n\r\t\b\f";
  constexpr std::string_view kNames = "\"\\nrtbf";
  constexpr std::string_view kDigits = "0123456789abcdef";
  out += '\\';
  if (const size_t named = kNamed.find(byte); named != std::string_view::npos) {
    out += kNames[named];
  } else {
    out += {'u', '0', '0', kDigits[byte >> 4], kDigits[byte & 15]};
  }
}

bool is_plain_json(std::string_view utf8) { return plain_prefix(utf8) == utf8.size(); }

void append_json_string(std::string& out, std::string_view utf8) {
  out += '"';
  for (;;) {
    const size_t plain = plain_prefix(utf8);
    out.append(utf8.data(), plain);
    if (plain == utf8.size()) break;
    append_json_escape(out, utf8[plain]);
    utf8.remove_prefix(plain + 1);
  }
  out += '"';
}

void append_base64(std::string& out, std::string_view bytes) {
  const size_t start = out.size();
  out.resize(start + ((bytes.size() + 2) / 3 * 4));
  // OpenSSL ends its output with a zero, which lands on the string's own.
  EVP_EncodeBlock(reinterpret_cast<unsigned char*>(out.data() + start),
                  reinterpret_cast<const unsigned char*>(bytes.data()), static_cast<int>(bytes.size()));
}

void append_hex(std::string& out, std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  for (const unsigned char byte : bytes) out.append({kDigits[byte >> 4], kDigits[byte & 0xF]});
}

}  // namespace base
