#include "connector/encoding/string_writer.h"

#include <fmt/format.h>

#include "base/error.h"
#include "connector/encoding/java.h"
#include "connector/encoding/json_writer.h"
#include "connector/format/value_text.h"

namespace connector {

void require_printable(const Node& node) {
  for (const Node& child : node.children) {
    const ConnectType& type = child.type;
    const bool is_printable = type.name == kConnectDecimal ||
                              (type.kind < ConnectType::Kind::bytes && !type.name.starts_with("org.apache.kafka."));
    if (is_printable) continue;
    throw base::ConfigError(fmt::format("`{}` of {} has no text that stays the same", child.name, node.type.name),
                            R"(write key_encoding = "json", or choose another form with `binaries` or `times`)");
  }
}

bool append_printed(std::string& out, const Node& node, const NodeInput& input, NodeReader& reader) {
  if (std::holds_alternative<Node::Children>(node.source)) {
    const size_t first = out.append("Struct{").size();
    for (const Node& child : node.children) {
      const size_t start = out.size();
      out.append(start == first ? "" : ",").append(child.name) += '=';
      if (!append_printed(out, child, input, reader)) out.resize(start);
    }
    out += '}';
    return true;
  }
  if (const auto* column = std::get_if<RecordField::Column>(&node.source); column != nullptr && !node.coder) {
    append_text(out, reader.value(node, input.subject));
    return !input.subject.row.is_null(column->index);
  }
  const Datum datum = reader.datum(node, input);
  if (const auto* text = std::get_if<binlog::Text>(&datum)) {
    out += text->utf8;
  } else if (const auto* bytes = std::get_if<binlog::Bytes>(&datum)) {
    out += bytes->data;
  } else if (const auto* decimal = std::get_if<binlog::Decimal>(&datum)) {
    append_big_decimal(out, decimal->text);
  } else if (!std::holds_alternative<binlog::Null>(datum)) {
    JsonNodeWriter().append_datum(out, datum, node);
  }
  return !std::holds_alternative<binlog::Null>(datum);
}

}  // namespace connector
