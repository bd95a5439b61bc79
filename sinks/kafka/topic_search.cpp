#include "sinks/kafka/topic_search.h"

#include "sinks/kafka/admin.h"

namespace sinks::kafka {
namespace {

using namespace std::chrono_literals;

std::string_view id_of(const rd_kafka_message_t& record) {
  rd_kafka_headers_t* headers = nullptr;  // the record owns them
  const void* value = nullptr;
  size_t size = 0;
  const bool has_id = rd_kafka_message_headers(&record, &headers) == RD_KAFKA_RESP_ERR_NO_ERROR &&
                      rd_kafka_header_get_last(headers, "id", &value, &size) == RD_KAFKA_RESP_ERR_NO_ERROR;
  return has_id ? view(value, size) : "";
}

}  // namespace

std::optional<Finder::Found> TopicSearch::find(const std::string& topic, std::string_view id, base::Instant since,
                                               const std::stop_token& stop) {
  constexpr auto kCommitted = RD_KAFKA_ISOLATION_LEVEL_READ_COMMITTED;
  Wait wait(stop);
  Admin admin(client_, wait);
  std::map<int32_t, Span> partitions;
  for (int32_t partition = admin.count_partitions({topic})[topic]; partition-- > 0;) {
    const int64_t first = admin.offset(topic, since.time_since_epoch() / 1ms, kCommitted, partition);
    if (first >= 0)
      partitions[partition] = {first, admin.offset(topic, RD_KAFKA_OFFSET_SPEC_LATEST, kCommitted, partition)};
  }
  std::optional<Found> found;
  if (partitions.empty()) return found;
  read_topic(
      client_, topic, std::move(partitions), "search topic " + topic, wait, [&](const rd_kafka_message_t& record) {
        if (id_of(record) != id) return true;
        found =
            Found{record.partition, record.offset, base::Instant(1ms * rd_kafka_message_timestamp(&record, nullptr))};
        return false;
      });
  return found;
}

}  // namespace sinks::kafka
