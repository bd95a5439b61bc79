#include "binlog/value/json_diff.h"

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

#include "binlog/value/json_binary.h"
#include "binlog/value/json_path.h"

namespace binlog {
namespace {

enum class Operation : uint8_t { replace, insert, remove };

[[noreturn]] void misfit() { throw Malformed("a partial JSON update does not fit the document before it"); }

// Only the containers on a diff's path are opened; the rest is copied as it is, once for all diffs.
struct Node {
  std::string key;
  JsonValue value;
  bool opened = false;
  std::vector<Node> members;

  void open() {
    if (std::exchange(opened, true)) return;
    JsonMembers stored(value);
    std::string_view name;
    for (JsonValue member; stored.next(name, member);) members.push_back({std::string(name), member});
  }
};

// Where a step leads in a container, or where a new member belongs.
struct Place {
  std::vector<Node>::iterator at;
  bool taken = false;
};

Place locate(Node& node, const JsonStep& step) {
  if (!node.value.is_container() || node.value.is_object() != step.key.has_value()) misfit();
  node.open();
  std::vector<Node>& members = node.members;
  if (step.key) {
    // Keys are ordered by length, then by bytes.
    const auto at = std::partition_point(members.begin(), members.end(), [&](const Node& member) {
      return member.key.size() != step.key->size() ? member.key.size() < step.key->size() : member.key < *step.key;
    });
    return {at, at != members.end() && at->key == *step.key};
  }
  if (step.index >= members.size()) return {step.from_end ? members.begin() : members.end(), false};
  return {step.from_end ? members.end() - 1 - step.index : members.begin() + step.index, true};
}

Node& descend(Node& node, const JsonStep& step) {
  // In a path, anything but an array is also its own first element.
  const bool is_array = node.value.is_container() && !node.value.is_object();
  if (!step.key && step.index == 0 && !is_array) return node;
  const Place place = locate(node, step);
  if (!place.taken) misfit();
  return *place.at;
}

void apply_diff(Node& root, ByteReader& in) {
  const auto operation = static_cast<Operation>(in.u8());
  if (operation > Operation::remove) throw Malformed("a partial JSON update has an unknown operation");
  std::vector<JsonStep> path = parse_json_path(in.packed_bytes());
  const JsonValue value = operation == Operation::remove ? JsonValue() : JsonValue::of_document(in.packed_bytes());

  JsonStep last;
  if (operation != Operation::replace) {
    if (path.empty()) misfit();
    last = std::move(path.back());
    path.pop_back();
  }
  Node* node = &root;
  for (const JsonStep& step : path) node = &descend(*node, step);
  if (operation == Operation::replace) {
    *node = {std::move(node->key), value};
    return;
  }
  const Place place = locate(*node, last);
  if (operation == Operation::insert) {
    if (last.key && place.taken) misfit();
    node->members.insert(place.at, {last.key.value_or(""), value});
  } else {
    if (!place.taken) misfit();
    node->members.erase(place.at);
  }
}

// An opened container is written in the large form, whatever its size.
JsonType stored_type(const Node& node) {
  if (!node.opened) return node.value.type;
  return node.value.is_object() ? JsonType::large_object : JsonType::large_array;
}

void store(std::string& out, const Node& node) {
  if (!node.opened) {
    out += node.value.bytes;
    return;
  }
  constexpr size_t kWidth = 4;
  const size_t start = out.size();
  size_t entry = start;
  const auto put = [&](uint64_t number, size_t width) {
    std::memcpy(&out[entry], &number, width);
    entry += width;
  };
  const bool is_object = node.value.is_object();
  out.append((2 * kWidth) + (node.members.size() * ((is_object ? kWidth + 2 : 0) + 1 + kWidth)), '\0');
  put(node.members.size(), kWidth);
  const size_t size_entry = std::exchange(entry, entry + kWidth);
  if (is_object) {
    for (const Node& member : node.members) {
      put(out.size() - start, kWidth);
      put(member.key.size(), 2);
      out += member.key;
    }
  }
  for (const Node& member : node.members) {
    put(static_cast<uint8_t>(stored_type(member)), 1);
    if (member.value.is_inline(kWidth)) {
      put(ByteReader(member.value.bytes).little_endian(member.value.bytes.size()), kWidth);
    } else {
      put(out.size() - start, kWidth);
      store(out, member);
    }
  }
  entry = size_entry;
  put(out.size() - start, kWidth);
}

}  // namespace

void apply_json_diffs(std::string_view document, std::string_view diffs, std::string& out) {
  Node root{"", JsonValue::of_document(document)};
  for (ByteReader in(diffs); !in.empty();) apply_diff(root, in);
  out.assign(1, static_cast<char>(stored_type(root)));
  store(out, root);
}

}  // namespace binlog
