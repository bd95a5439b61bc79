#include "connector/rules/replay_filter.h"

#include <algorithm>

#include "base/json.h"
#include "binlog/wire/bytes.h"

namespace connector {
namespace {

bool is_key(const sinks::Payload& key, const std::string& typed) {
  if (key.content == sinks::Content::none) return false;
  if (key.bytes == typed) return true;
  if (key.content == sinks::Content::binary && (key.bytes.size() == 4 || key.bytes.size() == 8)) {
    const uint64_t bits = binlog::ByteReader(key.bytes).big_endian(key.bytes.size());
    return typed == std::to_string(key.bytes.size() == 4 ? static_cast<int32_t>(bits) : static_cast<int64_t>(bits));
  }
  if (key.content != sinks::Content::json) return false;
  // An object of one member.
  const size_t colon = key.bytes.find("\":");
  if (colon == std::string_view::npos) return false;
  const std::string_view value = key.bytes.substr(colon + 2, key.bytes.size() - colon - 3);
  std::string quoted;
  base::append_json_string(quoted, typed);
  return value == typed || value == quoted;
}

}  // namespace

bool ReplayFilter::passes(const sinks::Message& message) const {
  const auto is_type = [&](const sinks::Header& header) { return header.name == "type" && header.value == *type; };
  return (!type || std::ranges::any_of(message.headers, is_type)) && (!key || is_key(message.key, *key));
}

}  // namespace connector
