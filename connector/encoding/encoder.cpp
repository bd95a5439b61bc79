#include "connector/encoding/encoder.h"

#include <endian.h>

#include <algorithm>
#include <ranges>

#include "connector/encoding/avro.h"
#include "connector/encoding/string_writer.h"

namespace connector {
namespace {

// Topics can be made from rows, so their ids are forgotten at a number that no cluster has.
constexpr size_t kMostTopics = 100'000;

// `slots` numbers the optional fields that have defaults, by their struct and their name.
void label_children(Node& node, const JsonNodeWriter& json, std::map<std::string, size_t>& slots) {
  for (Node& child : node.children) {
    json.append_string(child.label = &child == node.children.data() ? "" : ",", child.name);
    child.label += ':';
    if (child.type.optional && !child.type.default_value.is_null())
      child.default_slot = slots.try_emplace(node.type.name + '\0' + child.name, slots.size() + 1).first->second;
    label_children(child, json, slots);
  }
}

}  // namespace

Encoder::Encoder(Node root, Encoding encoding, Part part, const EncodingConfig& config)
    : root_(std::move(root)),
      encoding_(encoding),
      part_(part),
      subjects_(config.subjects),
      json_(config.quirks, part == Part::key ? config.has_numeric_keys : config.has_numeric_values) {
  std::map<std::string, size_t> slots;
  label_children(root_, json_, slots);
  if (root_.type.optional) root_.default_slot = 0;
  if (encoding == Encoding::avro) schema_ = avro_schema(root_);
  if (encoding == Encoding::string) require_printable(root_);
  if (encoding != Encoding::connect_json) return;
  json_.append_schema(schema_ = R"({"schema":)", root_, defaults_);
  schema_ += R"(,"payload":)";
}

sinks::Payload Encoder::encode(const NodeInput& input, std::string_view topic, std::string& out) {
  out.clear();
  json_.null_slots().clear();
  if (encoding_ == Encoding::connect_json) return with_schema(input, out);
  if (encoding_ == Encoding::avro) return framed(input, topic, out);
  if (encoding_ == Encoding::json) {
    json_.append(out, root_, input, false);
    return {sinks::Content::json, out};
  }
  if (!append_printed(out, root_, input, reader_)) return {};
  return {root_.type.kind == ConnectType::Kind::bytes ? sinks::Content::binary : sinks::Content::text, out};
}

// A consumer's JsonConverter would put a field's default in place of a NULL, so such a message declares none.
sinks::Payload Encoder::with_schema(const NodeInput& input, std::string& out) {
  json_.append(out = schema_, root_, input, true);
  out += '}';
  const std::vector<size_t>& nulls = json_.null_slots();
  for (const auto& [start, size, slot] : defaults_ | std::views::reverse) {
    if (std::ranges::find(nulls, slot) != nulls.end()) out.erase(start, size);
  }
  return {sinks::Content::json, out};
}

sinks::Payload Encoder::framed(const NodeInput& input, std::string_view topic, std::string& out) {
  constexpr size_t kFrame = 5;  // a zero, and the schema's id
  append_avro(out.append(kFrame, '\0'), root_, input, reader_);
  // The converters send no bytes for NULL.
  if (root_.type.optional && (out[kFrame] == '\0') == root_.type.default_value.is_null()) return {};
  auto known = ids_.find(topic);
  if (known == ids_.end() && ids_.size() == kMostTopics) ids_.clear();
  if (known == ids_.end()) known = ids_.emplace(topic, std::nullopt).first;
  if (!known->second) throw UnregisteredSchema(schema_for(topic), known->second);
  const uint32_t id = htobe32(*known->second);
  std::copy_n(reinterpret_cast<const char*>(&id), sizeof id, out.begin() + 1);
  return {sinks::Content::binary, out};
}

SubjectSchema Encoder::schema_for(std::string_view topic) const {
  using Subjects = EncodingConfig::Subjects;
  const std::string prefix = std::string(topic) + '-';
  if (part_ == Part::key) return {prefix + "key", schema_, true};
  return {subjects_ == Subjects::record ? avro_name(root_)
                                        : prefix + (subjects_ == Subjects::topic_record ? avro_name(root_) : "value"),
          schema_};
}

void Encoder::list_schema(std::string_view topic, std::vector<SubjectSchema>& schemas) const {
  if (encoding_ == Encoding::avro) schemas.push_back(schema_for(topic));
}

}  // namespace connector
