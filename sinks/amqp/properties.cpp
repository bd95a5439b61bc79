#include "sinks/amqp/properties.h"

#include <cctz/time_zone.h>
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <ctime>

#include "sinks/amqp/bytes.h"

namespace sinks::amqp {
namespace {

constexpr size_t kMaxName = 255;
// A header frame's envelope, the properties of fixed size, and the lengths of the others.
constexpr size_t kFrameOverhead = 38;
// The length of a field's name, its kind, and the length of its value.
constexpr size_t kFieldOverhead = 6;

uint64_t seconds_or_now(std::string_view rfc3339) {
  cctz::time_point<cctz::seconds> time;
  if (rfc3339.empty() || !cctz::parse("%Y-%m-%dT%H:%M:%E*S%Ez", std::string(rfc3339), cctz::utc_time_zone(), &time)) {
    return std::time(nullptr);
  }
  return time.time_since_epoch().count();
}

}  // namespace

const amqp_basic_properties_t& Properties::of(const Message& message) {
  properties_ = {._flags = AMQP_BASIC_CONTENT_TYPE_FLAG | AMQP_BASIC_HEADERS_FLAG | AMQP_BASIC_DELIVERY_MODE_FLAG |
                           AMQP_BASIC_MESSAGE_ID_FLAG | AMQP_BASIC_TIMESTAMP_FLAG,
                 .content_type = bytes("application/json"),
                 .delivery_mode = AMQP_DELIVERY_PERSISTENT,
                 .message_id = bytes(message.id)};
  fields_.clear();
  std::string_view committed_at;
  for (const auto& [name, value] : message.headers) {
    if (name == "content-type") {
      properties_.content_type = bytes(value);
      continue;
    }
    if (name == "type") {
      properties_._flags |= AMQP_BASIC_TYPE_FLAG;
      properties_.type = bytes(value);
    }
    if (name == "committed_at") committed_at = value;
    fields_.push_back(text_field(name, value));
  }
  if (message.key.content != Content::none && std::ranges::count(message.headers, "key", &Header::name) == 0) {
    fields_.push_back(text_field("key", message.key.bytes));
  }
  properties_.headers = table(fields_);
  properties_.timestamp = seconds_or_now(committed_at);
  return properties_;
}

std::optional<std::string> Properties::misfit(const Message& message, size_t frame_bytes) {
  of(message);
  size_t size = kFrameOverhead + properties_.content_type.len + properties_.type.len + message.id.size();
  size_t longest_name = 0;
  for (const auto& field : fields_) {
    size += kFieldOverhead + field.key.len + field.value.value.bytes.len;
    longest_name = std::max(longest_name, field.key.len);
  }
  for (const auto& [what, length] : {std::pair{"a routing key", message.topic.size()},
                                     {"an exchange name", message.exchange.size()},
                                     {"an id", message.id.size()},
                                     {"a type", properties_.type.len},
                                     {"a content type", properties_.content_type.len},
                                     {"a header name", longest_name}}) {
    if (length > kMaxName) return fmt::format("{} of {} bytes, and AMQP allows {}", what, length, kMaxName);
  }
  for (const Header& header : message.headers) {
    if (header.name != "CC" && header.name != "BCC") continue;
    return fmt::format("the header {}, which RabbitMQ keeps for lists of routing keys", header.name);
  }
  if (size > frame_bytes) return fmt::format("headers of {} bytes, and a frame holds {}", size, frame_bytes);
  return std::nullopt;
}

}  // namespace sinks::amqp
