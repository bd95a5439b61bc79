#include <fmt/format.h>

#include <array>
#include <set>

#include "base/error.h"
#include "base/words.h"
#include "connector/encoding/avro.h"
#include "connector/encoding/java.h"
#include "connector/encoding/json_writer.h"

namespace connector {
namespace {

// In the order of ConnectType::Kind.
constexpr std::array kAvroKinds{"int",     "int",    "long",  "float", "double",
                                "boolean", "string", "bytes", "array", "record"};

std::string quoted_for_avro(std::string_view text) {
  std::string json;
  append_jackson_string(json, text, false);
  return json;
}

std::string avro_word(std::string_view name) {
  return name.empty() ? "_" : adjusted_name(name, EncodingConfig::Names::avro, false);
}

// Avro writes bytes as the characters of their numbers.
std::string avro_default(const Node& node) {
  const Datum& datum = node.type.default_value.get();
  UnscaledBytes buffer;
  std::string text;
  if (const auto* own = std::get_if<binlog::Text>(&datum)) return quoted_for_avro(own->utf8);
  if (node.type.kind != ConnectType::Kind::bytes) {
    JsonNodeWriter().append_datum(text, datum, node);
    return text;
  }
  const auto* decimal = std::get_if<binlog::Decimal>(&datum);
  for (const unsigned char byte :
       decimal != nullptr ? unscaled(decimal->text, buffer) : std::get<binlog::Bytes>(datum).data) {
    if (byte >= 0x80) text += static_cast<char>(0xC0 | (byte >> 6));
    text += static_cast<char>(byte >= 0x80 ? byte & 0xBF : byte);
  }
  return quoted_for_avro(text);
}

std::string_view logical_type(std::string_view name) {
  if (name == kConnectDecimal) return "decimal";
  if (name == kConnectDate) return "date";
  if (name == kConnectTime) return "time-millis";
  return name == kConnectTimestamp ? "timestamp-millis" : "";
}

// What the schema keeps of Connect's, with a comma before each member.
std::string connect_members(const Node& node) {
  const ConnectType& type = node.type;
  std::string out;
  if (type.name == kConnectDecimal)
    out += fmt::format(R"(,"scale":{},"precision":{})", type.parameters.at(0).second, type.parameters.at(1).second);
  if (!type.doc.empty()) out += R"(,"connect.doc":)" + quoted_for_avro(type.doc);
  if (type.version != 0) out += fmt::format(R"(,"connect.version":{})", type.version);
  std::vector<std::string> parameters;
  parameters.reserve(type.parameters.size());
  for (const auto& [name, value] : type.parameters)
    parameters.push_back(quoted_for_avro(name) + ':' + quoted_for_avro(value));
  if (!parameters.empty()) out += fmt::format(R"(,"connect.parameters":{{{}}})", fmt::join(parameters, ","));
  if (!type.default_value.is_null()) out += R"(,"connect.default":)" + avro_default(node);
  if (!type.name.empty()) out += R"(,"connect.name":)" + quoted_for_avro(type.name);
  if (type.kind == ConnectType::Kind::int16) out += R"(,"connect.type":"int16")";
  if (!logical_type(type.name).empty()) out += fmt::format(R"(,"logicalType":"{}")", logical_type(type.name));
  return out;
}

// Writes one schema, in which a record is spelt out only the first time.
class AvroSchemaWriter {
 public:
  // `space` is the namespace of the record around it.
  std::string nullable(const Node& node, std::string_view space) {
    std::string type = required(node, space);
    if (!node.type.optional) return type;
    // A default must be of a union's first branch.
    return node.type.default_value.is_null() ? R"(["null",)" + type + ']' : '[' + type + R"(,"null"])";
  }

 private:
  std::string required(const Node& node, std::string_view space) {
    if (node.type.kind == ConnectType::Kind::structure) return record(node, space);
    const std::string kind = quoted_for_avro(kAvroKinds.at(static_cast<size_t>(node.type.kind)));
    const bool is_array = node.type.kind == ConnectType::Kind::array;
    const std::string members =
        (is_array ? R"(,"items":)" + nullable(node.children.front(), space) : "") + connect_members(node);
    return members.empty() ? kind : R"({"type":)" + kind + members + '}';
  }

  std::string record(const Node& node, std::string_view space) {
    const std::string full_name = avro_name(node);
    const size_t dot = full_name.rfind('.');
    const std::string own_space = dot == std::string::npos ? "" : full_name.substr(0, dot);
    const std::string name = full_name.substr(dot + 1);
    if (!written_.insert(full_name).second) return quoted_for_avro(own_space == space ? name : full_name);

    std::set<std::string> names;
    std::vector<std::string> fields;
    for (const Node& child : node.children) {
      if (!names.insert(avro_word(child.name)).second) {
        throw base::ConfigError(
            fmt::format("two fields of {} are both called `{}` in Avro", node.type.name, avro_word(child.name)),
            R"(write field_names = "avro-unicode")");
      }
      const std::string fallback = !child.type.default_value.is_null() ? avro_default(child)
                                   : child.type.optional               ? "null"
                                                                       : "";
      fields.push_back(fmt::format(R"({{"name":"{}","type":{}{}{}}})", avro_word(child.name),
                                   nullable(child, own_space), fallback.empty() ? "" : R"(,"default":)", fallback));
    }
    return fmt::format(R"({{"type":"record","name":"{}"{},"fields":[{}]{}}})", name,
                       own_space == space ? "" : R"(,"namespace":)" + quoted_for_avro(own_space),
                       fmt::join(fields, ","), connect_members(node));
  }

  std::set<std::string> written_;
};

}  // namespace

std::string avro_name(const Node& node) {
  if (node.type.kind != ConnectType::Kind::structure) return kAvroKinds.at(static_cast<size_t>(node.type.kind));
  std::vector<std::string> words;
  for (const std::string_view word : base::split(node.type.name, '.')) words.push_back(avro_word(word));
  return fmt::to_string(fmt::join(words, "."));
}

std::string avro_schema(const Node& root) { return AvroSchemaWriter().nullable(root, ""); }

}  // namespace connector
