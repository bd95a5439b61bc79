#include <fmt/format.h>

#include "base/assert.h"
#include "connector/encoding/avro.h"
#include "connector/encoding/java.h"
#include "connector/format/unsendable.h"

namespace connector {
namespace {

void append_zigzag(std::string& out, int64_t number) {
  uint64_t bits = (static_cast<uint64_t>(number) << 1) ^ static_cast<uint64_t>(number >> 63);
  for (; bits >= 0x80; bits >>= 7) out += static_cast<char>(bits | 0x80);
  out += static_cast<char>(bits);
}

void append_sized(std::string& out, std::string_view bytes) {
  append_zigzag(out, static_cast<int64_t>(bytes.size()));
  out += bytes;
}

// Says which branch of its union an optional node takes. Returns whether a value follows.
bool append_branch(std::string& out, const Node& node, bool is_null) {
  if (node.type.optional) {
    out += is_null == node.type.default_value.is_null() ? '\0' : '\2';
  } else if (is_null) {
    throw Unsendable(fmt::format("its {} is NULL, which its schema does not allow", node.name));
  }
  return !is_null;
}

// Avro's bytes say nothing of their type, so a datum of another type than its node's would pass for a wrong value.
struct AvroDatum {
  using Kind = ConnectType::Kind;

  std::string& out;
  const Node& node;

  void operator()(binlog::Null) const {}
  void operator()(uint64_t /*number*/) const { refuse_unsigned(node); }
  void operator()(bool truth) const { append_plain(Kind::boolean, truth); }
  void operator()(float number) const { append_plain(Kind::float32, number); }
  void operator()(double number) const { append_plain(Kind::float64, number); }
  void operator()(const binlog::Text& text) const { append_string(Kind::string, text.utf8); }
  void operator()(const binlog::Bytes& bytes) const { append_string(Kind::bytes, bytes.data); }

  void operator()(int64_t number) const {
    ASSERT_HOLDS(node.type.kind <= Kind::int64);
    append_zigzag(out, number);
  }

  void operator()(const binlog::Decimal& decimal) const {
    UnscaledBytes bytes;
    append_string(Kind::bytes, unscaled(decimal.text, bytes));
  }

  void operator()(const binlog::Vector& vector) const {
    if (!vector.floats.empty()) append_zigzag(out, static_cast<int64_t>(vector.floats.size() / sizeof(float)));
    out.append(vector.floats) += '\0';
  }

  void operator()(const binlog::Geometry& geometry) const {
    if (node.children.front().name == "x") {
      if (geometry.wkb.empty()) throw Unsendable(fmt::format("its {} is a point without coordinates", node.name));
      const auto [x, y] = coordinates_of(geometry);
      for (const double coordinate : {x, y}) AvroDatum{out, node.children.front()}(coordinate);
      out += '\2';
    }
    append_sized(out, geometry.wkb);
    if (append_branch(out, node.children.back(), geometry.srid == 0))
      append_zigzag(out, static_cast<int32_t>(geometry.srid));
  }

  // Little-endian, as this machine is.
  void append_plain(Kind kind, auto value) const {
    ASSERT_HOLDS(node.type.kind == kind);
    out.append(reinterpret_cast<const char*>(&value), sizeof value);
  }

  void append_string(Kind kind, std::string_view bytes) const {
    ASSERT_HOLDS(node.type.kind == kind);
    append_sized(out, bytes);
  }
};

void append_own_avro(std::string& out, const Node& node, const NodeInput& input, NodeReader& reader) {
  if (std::holds_alternative<Node::Children>(node.source)) {
    append_branch(out, node, false);
    for (const Node& child : node.children) append_avro(out, child, input, reader);
    return;
  }
  const Datum datum = reader.datum(node, input);
  if (append_branch(out, node, std::holds_alternative<binlog::Null>(datum))) std::visit(AvroDatum{out, node}, datum);
}

}  // namespace

void append_avro(std::string& out, const Node& node, const NodeInput& input, NodeReader& reader) {
  if (node.rows == Node::Rows::same) return append_own_avro(out, node, input, reader);
  if (node.type.kind == ConnectType::Kind::array && !node.coder) {
    const std::vector<binlog::Row>& rows = input.subject.included[node.include].rows;
    if (!rows.empty()) append_zigzag(out, static_cast<int64_t>(rows.size()));
    for (const binlog::Row& row : rows) append_avro(out, node.children.front(), {Subject{row}}, reader);
    out += '\0';
    return;
  }
  const binlog::Row row = NodeReader::own_row(node, input.subject);
  row ? append_own_avro(out, node, {Subject{row}}, reader) : void(append_branch(out, node, true));
}

}  // namespace connector
