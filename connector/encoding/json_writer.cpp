#include "connector/encoding/json_writer.h"

#include <array>

#include <charconv>
#include <utility>
#include "base/json.h"
#include "base/write.h"
#include "connector/encoding/java.h"
#include "connector/format/pieces.h"
#include "connector/format/value_json.h"

namespace connector {
namespace {

// In the order of ConnectType::Kind.
constexpr std::array kConnectKinds{"int16",   "int32",  "int64", "float", "double",
                                   "boolean", "string", "bytes", "array", "struct"};

struct JsonDatum {
  std::string& out;
  const JsonNodeWriter& writer;
  const Node& node;
  bool has_numeric_decimals;

  void operator()(binlog::Null) const { out += "null"; }
  void operator()(bool truth) const { out += truth ? "true" : "false"; }
  void operator()(int64_t number) const { append_integer(out, number); }
  void operator()(uint64_t number) const { append_integer(out, number); }
  void operator()(float number) const { append_float(out, number, binlog::FloatStyle::java); }
  void operator()(double number) const { append_float(out, number, binlog::FloatStyle::java); }
  void operator()(const binlog::Text& text) const { writer.append_string(out, text.utf8); }
  void operator()(const binlog::Bytes& bytes) const { append_quoted_base64(out, bytes.data); }
  void operator()(const binlog::Vector& vector) const { append_vector(out, vector, binlog::FloatStyle::java); }

  void operator()(const binlog::Decimal& decimal) const {
    if (has_numeric_decimals) return append_big_decimal(out, decimal.text);
    UnscaledBytes bytes;
    append_quoted_base64(out, unscaled(decimal.text, bytes));
  }

  void operator()(const binlog::Geometry& geometry) const {
    out += '{';
    if (node.children.front().name == "x" && !geometry.wkb.empty()) {
      const auto [x, y] = coordinates_of(geometry);
      out += R"("x":)";
      (*this)(x);
      out += R"(,"y":)";
      (*this)(y);
      out += ',';
    }
    append_quoted_base64(out += R"("wkb":)", geometry.wkb);
    out += R"(,"srid":)";
    geometry.srid == 0 ? void(out += "null") : append_integer(out, geometry.srid);
    out += '}';
  }
};

// Gathers labels, integers and short texts, and appends them together, which is much quicker than one by one.
class ShortPieces {
 public:
  explicit ShortPieces(std::string& out) : out_(out) {}

  [[gnu::always_inline]] void add(std::string_view piece) {
    if (piece.size() > kLongest) return void(flushed() += piece);
    end_ = base::write(room(), piece);
  }

  // False for a value that is no such piece.
  [[gnu::always_inline]] bool try_add(const auto& value, bool takes_text) {
    if (const auto* number = std::get_if<int64_t>(&value)) {
      char* at = room();
      end_ = std::to_chars(at, at + kLongest, *number).ptr;
      return true;
    }
    const auto* text = takes_text ? std::get_if<binlog::Text>(&value) : nullptr;
    if (text == nullptr || text->utf8.size() + 2 > kLongest || !base::is_plain_json(text->utf8)) return false;
    char* at = room();
    *at = '"';
    end_ = base::write(at + 1, text->utf8);
    *end_++ = '"';
    return true;
  }

  // The string, with all the pieces so far.
  std::string& flushed() {
    const size_t size = std::exchange(end_, pieces_.data()) - pieces_.data();
    return out_.append(pieces_.data(), size);
  }

 private:
  static constexpr size_t kLongest = 256;

  char* room() {
    if (end_ > &pieces_[pieces_.size() - kLongest]) flushed();
    return end_;
  }

  std::string& out_;
  std::array<char, 3 * kLongest> pieces_;
  char* end_ = pieces_.data();
};

}  // namespace

void JsonNodeWriter::append_schema(std::string& out, const Node& node, std::vector<DefaultSpan>& spans) const {
  const ConnectType& type = node.type;
  out.append(R"({"type":")").append(kConnectKinds.at(static_cast<size_t>(type.kind))) += '"';
  if (type.kind == ConnectType::Kind::array) append_schema(out += R"(,"items":)", node.children.front(), spans);
  if (type.kind == ConnectType::Kind::structure) {
    out += R"(,"fields":[)";
    for (const Node& child : node.children) {
      if (out.back() != '[') out += ',';
      append_schema(out, child, spans);
      out.back() = ',';
      append_jackson_string(out += R"("field":)", child.name);
      out += '}';
    }
    out += ']';
  }
  out += type.optional ? R"(,"optional":true)" : R"(,"optional":false)";
  if (!type.name.empty()) append_jackson_string(out += R"(,"name":)", type.name);
  if (type.version != 0) append_integer(out += R"(,"version":)", type.version);
  if (!type.doc.empty()) append_jackson_string(out += R"(,"doc":)", type.doc);
  for (const auto& parameter : type.parameters) {
    append_jackson_string(out += &parameter == type.parameters.data() ? R"(,"parameters":{)" : ",", parameter.first);
    append_jackson_string(out += ':', parameter.second);
  }
  if (!type.parameters.empty()) out += '}';
  if (!type.default_value.is_null()) {
    const size_t start = out.size();
    append_datum(out += R"(,"default":)", type.default_value.get(), node);
    if (node.default_slot) spans.push_back({start, out.size() - start, *node.default_slot});
  }
  out += '}';
}

void JsonNodeWriter::append(std::string& out, const Node& node, const NodeInput& input, bool must_fit) {
  if (node.rows == Node::Rows::same) return append_own(out, node, input, must_fit);
  if (node.type.kind == ConnectType::Kind::array && !node.coder) return append_list(out, node, input, must_fit);
  const binlog::Row row = NodeReader::own_row(node, input.subject);
  row ? append_own(out, node, {Subject{row}}, must_fit) : append_null(out, node);
}

void JsonNodeWriter::append_own(std::string& out, const Node& node, const NodeInput& input, bool must_fit) {
  if (std::holds_alternative<Node::Children>(node.source)) return append_struct(out, node, input, must_fit);
  const bool is_read = std::holds_alternative<RecordField::Column>(node.source) ||
                       std::holds_alternative<RecordField::Computation>(node.source);
  if (is_read && !node.coder) return append_json(out, reader_.value(node, input.subject));
  append_value(out, reader_.datum(node, input), node, must_fit);
}

void JsonNodeWriter::append_struct(std::string& out, const Node& node, const NodeInput& input, bool must_fit) {
  ShortPieces pieces(out);
  pieces.add("{");
  for (const Node& child : std::span(node.children).first(node.tail ? 2 : node.children.size())) {
    pieces.add(child.label);
    if (child.rows != Node::Rows::same || !std::holds_alternative<RecordField::Column>(child.source)) {
      append(pieces.flushed(), child, input, must_fit);
      continue;
    }
    const binlog::Value value = reader_.value(child, input.subject);
    if (!child.coder) {
      if (!pieces.try_add(value, true)) append_json(pieces.flushed(), value);
      continue;
    }
    const Datum datum = reader_.converted(child, value);
    if (!pieces.try_add(datum, !escapes_as_jackson_)) append_value(pieces.flushed(), datum, child, must_fit);
  }
  if (!node.tail) pieces.add("}");
  pieces.flushed();
  if (node.tail) node.tail->append(out, *input.change);
}

void JsonNodeWriter::append_value(std::string& out, const Datum& datum, const Node& node, bool must_fit) {
  if (must_fit && std::holds_alternative<uint64_t>(datum)) refuse_unsigned(node);
  std::holds_alternative<binlog::Null>(datum) ? append_null(out, node) : append_datum(out, datum, node);
}

void JsonNodeWriter::append_list(std::string& out, const Node& node, const NodeInput& input, bool must_fit) {
  out += '[';
  for (const binlog::Row& row : input.subject.included[node.include].rows) {
    if (out.back() != '[') out += ',';
    append(out, node.children.front(), {Subject{row}}, must_fit);
  }
  out += ']';
}

void JsonNodeWriter::append_null(std::string& out, const Node& node) {
  out += "null";
  if (node.default_slot) null_slots_.push_back(*node.default_slot);
}

void JsonNodeWriter::append_datum(std::string& out, const Datum& datum, const Node& node) const {
  std::visit(JsonDatum{out, *this, node, has_numeric_decimals_}, datum);
}

void JsonNodeWriter::append_string(std::string& out, std::string_view text) const {
  escapes_as_jackson_ ? append_jackson_string(out, text) : base::append_json_string(out, text);
}

}  // namespace connector
