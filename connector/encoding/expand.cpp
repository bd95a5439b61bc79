#include "connector/encoding/expand.h"

#include <nlohmann/json.hpp>
#include <set>

#include "connector/format/pieces.h"
#include "connector/format/unsendable.h"

namespace connector {
namespace {

using Document = nlohmann::ordered_json;

constexpr int kDeepestPayload = 128;

bool has_type(const Document& value) { return !value.is_null() && !(value.is_array() && value.empty()); }

// The names of the members that have a type in any of the objects, in the order that they come.
std::vector<std::string> typed_members(std::span<const Document> objects) {
  std::vector<std::string> names;
  std::set<std::string_view> seen;
  for (const Document& object : objects) {
    if (!object.is_object()) continue;
    for (const auto& [name, value] : object.get_ref<const Document::object_t&>()) {
      if (has_type(value) && seen.insert(name).second) names.push_back(name);
    }
  }
  return names;
}

void append_document(std::string& out, const Document& value, const std::vector<std::string>& members,
                     const JsonNodeWriter& writer) {
  if (value.is_string()) return writer.append_string(out, value.get_ref<const std::string&>());
  if (value.is_number_float()) return append_float(out, value.get<double>(), binlog::FloatStyle::java);
  if (!value.is_structured()) return void(out += value.dump());
  out += value.is_array() ? '[' : '{';
  const size_t first = out.size();
  if (value.is_array()) {
    const std::vector<std::string> shared = typed_members(value.get_ref<const Document::array_t&>());
    for (const Document& item : value) append_document(out += out.size() == first ? "" : ",", item, shared, writer);
    out += ']';
    return;
  }
  for (const std::string& name : members) {
    writer.append_string(out += out.size() == first ? "" : ",", name);
    const auto member = value.find(name);
    out += ':';
    member == value.end() ? void(out += "null") : append_document(out, *member, typed_members({&*member, 1}), writer);
  }
  out += '}';
}

}  // namespace

bool append_expanded(std::string& out, std::string_view text, const JsonNodeWriter& writer) {
  if (!text.starts_with('{')) return false;
  const auto limit_depth = [](int depth, Document::parse_event_t, const Document&) {
    if (depth > kDeepestPayload) throw Unsendable("its payload is nested more than 128 deep");
    return true;
  };
  const Document document = Document::parse(text, limit_depth, false);
  if (document.is_discarded()) return false;
  append_document(out, document, typed_members({&document, 1}), writer);
  return true;
}

}  // namespace connector
