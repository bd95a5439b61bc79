#include "sinks/file/lines.h"

#include <algorithm>
#include <string>

#include "base/json.h"

namespace sinks {
namespace {

// Small enough to stay in the processor's cache until it is written.
constexpr size_t kPieceSize = size_t{128} << 10;

// JSON holds a raw line break only between its tokens, where a space means the same.
void append_on_one_line(std::string& out, std::string_view json) {
  out += json;
  for (const char line_break : {'\n', '\r'}) {
    if (json.find(line_break) == std::string_view::npos) continue;
    std::replace(out.end() - static_cast<ptrdiff_t>(json.size()), out.end(), line_break, ' ');
  }
}

void append_payload(std::string& out, const Payload& payload) {
  switch (payload.content) {
    case Content::none:
      out += "null";
      break;
    case Content::json:
      append_on_one_line(out, payload.bytes);
      break;
    case Content::text:
      base::append_json_string(out, payload.bytes);
      break;
    case Content::binary:
      out += '"';
      base::append_base64(out, payload.bytes);
      out += '"';
      break;
  }
}

void append_line(std::string& out, const Message& message) {
  out += kLineStart;
  base::append_json_string(out, message.topic);
  out += R"(,"key":)";
  append_payload(out, message.key);
  out += R"(,"headers":{"id":)";
  base::append_json_string(out, message.id);
  for (const auto& header : message.headers) {
    out += ',';
    base::append_json_string(out, header.name);
    out += ':';
    base::append_json_string(out, header.value);
  }
  out += R"(},"value":)";
  append_payload(out, message.body);
  out += "}\n";
}

}  // namespace

void write_lines(const Batch& batch, const std::function<void(std::string_view)>& write) {
  std::string piece;
  std::vector<Header> headers;
  for (size_t i = 0; i < batch.size(); ++i) {
    append_line(piece, batch.at(i, headers));
    if (piece.size() < kPieceSize && i + 1 < batch.size()) continue;
    write(piece);
    piece.clear();
  }
}

}  // namespace sinks
