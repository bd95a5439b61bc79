#include "sinks/kafka/request_topic.h"

#include <fmt/format.h>

#include "sinks/kafka/admin.h"
#include "sinks/kafka/producer.h"
#include "sinks/kafka/reader.h"
#include "sinks/record.h"
#include "sinks/store_name.h"

namespace sinks::kafka {

RequestTopic::RequestTopic(Options options) : options_(std::move(options)), topic_(requests_name(options_)) {}

void RequestTopic::post(std::string_view note, const std::stop_token& stop) {
  Wait wait(stop);
  Producer producer(options_, nullptr);
  Admin admin(producer.client(), wait);
  if (!admin.has_topic(topic_)) admin.create_replicated_topic(topic_, {{"cleanup.policy", "compact"}});
  producer.topics().learn({topic_}, wait);
  const std::string key = fmt::format("{:016x}", checksum(note));
  producer.write_state({.topic = topic_, .key = {Content::text, key}, .body = {Content::json, note}}, wait);
  producer.flush(wait);
}

std::vector<std::string> RequestTopic::read(const std::stop_token& stop) {
  Wait wait(stop);
  Client& client = client_ ? *client_ : client_.emplace(RD_KAFKA_CONSUMER, options_, reader_settings());
  Admin admin(client, wait);
  const auto offset = [&](int64_t which) {
    return admin.offset(topic_, which, RD_KAFKA_ISOLATION_LEVEL_READ_COMMITTED);
  };
  const int64_t end = admin.has_topic(topic_) ? offset(RD_KAFKA_OFFSET_SPEC_LATEST) : 0;
  if (end != end_ && end > 0) {
    // An earlier end is that of a topic which has been made anew.
    const int64_t first = std::max(end > end_ ? end_ : 0, offset(RD_KAFKA_OFFSET_SPEC_EARLIEST));
    read_topic(
        client, topic_, {{0, {first, end}}}, "read the requests in topic " + topic_, wait,
        [&](const rd_kafka_message_t& record) { return notes_.emplace_back(view(record.payload, record.len)), true; });
  }
  end_ = end;
  return notes_;
}

}  // namespace sinks::kafka
