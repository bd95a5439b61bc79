#include "connector/format/pieces.h"

#include <bit>

#include "base/json.h"
#include "binlog/wire/bytes.h"

namespace connector {

void append_vector(std::string& out, const binlog::Vector& vector, binlog::FloatStyle style) {
  out += '[';
  for (binlog::ByteReader in(vector.floats); !in.empty();) {
    append_float(out, std::bit_cast<float>(in.u32()), style);
    if (!in.empty()) out += ',';
  }
  out += ']';
}

void append_quoted_base64(std::string& out, std::string_view bytes) {
  out += '"';
  base::append_base64(out, bytes);
  out += '"';
}

void append_compact(std::string& out, const binlog::Json& json) {
  const size_t start = out.size();
  out.resize(start + json.text.size());
  char* end = out.data() + start;
  bool quoted = false;
  bool escaped = false;
  for (const char character : json.text) {
    if (quoted || static_cast<unsigned char>(character) > ' ') *end++ = character;
    if (character == '"' && !escaped) quoted = !quoted;
    escaped = character == '\\' && !escaped;
  }
  out.resize(end - out.data());
}

}  // namespace connector
