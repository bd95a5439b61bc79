#include "sinks/kafka/topics.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <set>

#include "base/json.h"
#include "base/rebuff.h"
#include "sinks/kafka/admin.h"
#include "sinks/topic_name.h"

namespace sinks::kafka {
namespace {

// Escaped and cut short, for an error message.
std::string shown(const Payload& payload) {
  if (payload.content == Content::none) return "null";
  const std::string_view start = payload.bytes.substr(0, 300);
  std::string text;
  (payload.content == Content::binary ? base::append_base64 : base::append_json_string)(text, start);
  return start.size() < payload.bytes.size() ? text + "..." : text;
}

}  // namespace

size_t record_size(const Message& message) {
  constexpr size_t kFraming = 16;  // with the name of the header `id`
  constexpr size_t kHeaderFraming = 10;
  size_t size = kFraming + message.id.size() + message.key.bytes.size() + message.body.bytes.size();
  for (const auto& header : message.headers) size += kHeaderFraming + header.name.size() + header.value.size();
  return size;
}

size_t wire_size(const Message& message) {
  constexpr size_t kBatchFraming = 84;
  return kBatchFraming + record_size(message);
}

Topics::Topics(Client& client, const Options& options)
    : client_(client),
      new_topics_(options.new_topics),
      client_limit_(client.number_setting("message.max.bytes")),
      has_own_partitioner_(options.client.contains("partitioner") || options.client.contains("topic.partitioner")),
      // -1, for never, reads as the largest number.
      refresh_interval_(std::min<uint64_t>(client.number_setting("topic.metadata.refresh.interval.ms"), INT32_MAX)) {}

int32_t Topics::partition_for(const Topic& topic, const Message& message) const {
  if (has_own_partitioner_ || message.key.content == Content::none) return RD_KAFKA_PARTITION_UA;
  if (topic.partitions == 1) return 0;
  return rd_kafka_msg_partitioner_murmur2(topic.handle.get(), message.key.bytes.data(), message.key.bytes.size(),
                                          topic.partitions, nullptr, nullptr);
}

std::vector<Refusal> Topics::admit(const Batch& batch, Wait& wait) {
  std::vector<Header> headers;
  // Topics that are new, or whose settings or partitions may have changed since they were read.
  std::set<std::string_view> doubtful;
  const auto stale_before = Wait::Clock::now() - refresh_interval_;
  size_t first_doubt = batch.size();
  for (size_t i = 0; i < batch.size(); ++i) {
    const Message message = batch.at(i, headers);
    const auto known = topics_.find(message.topic);
    const bool is_fresh = known != topics_.end() && known->second.learnt_at >= stale_before;
    if (is_fresh && accepts(known->second, message) && !message.to_every_partition) continue;
    first_doubt = std::min(first_doubt, i);
    if (is_legal_topic(message.topic)) doubtful.insert(message.topic);
  }
  if (!doubtful.empty()) learn({doubtful.begin(), doubtful.end()}, wait);
  std::vector<Refusal> refusals;
  for (size_t i = first_doubt; i < batch.size(); ++i) {
    const Message message = batch.at(i, headers);
    const auto known = topics_.find(message.topic);
    if (known == topics_.end() || !accepts(known->second, message)) refusals.push_back({i, why_refused(message)});
  }
  return refusals;
}

void Topics::learn(const std::vector<std::string>& names, Wait& wait) {
  Admin admin(client_, wait);
  std::map<std::string, Settings> settings;
  std::map<std::string, int32_t> partitions;
  for (;; client_.pause(wait, "tell all its brokers of a new topic")) {
    partitions = admin.count_partitions(names);
    Admin::Names missing;
    std::ranges::copy_if(names, std::back_inserter(missing),
                         [&](const auto& name) { return !partitions.contains(name); });
    if (!missing.empty()) {
      create(missing, wait);
      partitions = admin.count_partitions(names);
      if (partitions.size() < names.size()) continue;
    }
    settings = admin.settings_of(RD_KAFKA_RESOURCE_TOPIC, names);
    if (std::ranges::none_of(settings, [](const auto& entry) { return entry.second.empty(); })) break;
  }
  for (const auto& name : names) {
    Topic& topic = topics_[name];
    const bool has_grown = topic.handle && topic.partitions != partitions[name];
    topic = {.handle = client_.open_topic(name), .partitions = partitions[name], .learnt_at = Wait::Clock::now()};
    if (has_grown) topic.partitions = refresh_partitions(name, wait);
    are_partitioned_ |= topic.partitions > 1;
    Settings& own = settings[name];
    if (const auto& limit = own["max.message.bytes"]; !limit.empty()) topic.limit = std::stoull(limit);
    topic.needs_key = own["cleanup.policy"].find("compact") != std::string::npos;
    topic.keeps_compression = own["compression.type"] != "uncompressed" && own["compression.type"] != "snappy";
  }
}

void Topics::create(const std::vector<std::string>& names, Wait& wait) {
  if (!Admin(client_, wait).create_topics(names, new_topics_.partitions, new_topics_.replicas, new_topics_.settings)) {
    throw base::Rebuff(
        fmt::format("Kafka has too few brokers for {} replicas of topic {}", new_topics_.replicas, names.front()),
        "lower new_topics.replicas in [sink]");
  }
  for (const auto& name : names) spdlog::info("created Kafka topic {}", name);
}

void Topics::verify_present(Wait& wait) try {
  Admin::Names names;
  for (const auto& [name, topic] : topics_) names.push_back(name);
  const auto missing = Admin(client_, wait).missing_topics(names);
  if (!missing.empty()) throw base::Outage(fmt::format("topic {} is gone from Kafka", missing.front()));
} catch (const Unanswered&) {
  return;  // which is no reason to give up messages that are on their way
}

// librdkafka refuses a message for a partition that it has yet to hear of, and only this request tells it.
int32_t Topics::refresh_partitions(const std::string& name, Wait& wait) {
  const std::string task = "list the partitions of topic " + name;
  for (int timeout_ms = 500;; timeout_ms = std::min(2 * timeout_ms, 4'000)) {
    const rd_kafka_metadata_t* answer = nullptr;
    if (rd_kafka_metadata(client_.get(), 0, at(name).handle.get(), &answer, timeout_ms) == RD_KAFKA_RESP_ERR_NO_ERROR) {
      const Handle<const rd_kafka_metadata_t, rd_kafka_metadata_destroy> metadata(answer);
      if (metadata->topic_cnt == 1 && metadata->topics->partition_cnt > 0) return metadata->topics->partition_cnt;
      verify_present(wait);
    }
    client_.pause(wait, task);
  }
}

bool Topics::accepts(const Topic& topic, const Message& message) const {
  const bool has_key = message.key.content != Content::none || message.to_every_partition;
  return wire_size(message) <= limit(topic) && (has_key || !topic.needs_key);
}

base::Fault Topics::why_refused(const Message& message) const {
  const std::string subject = "the message with key " + shown(message.key);
  if (!is_legal_topic(message.topic)) {
    return base::Fault(
        fmt::format("{} is for {}, which is not a legal Kafka topic name", subject,
                    shown({Content::text, message.topic})),
        fmt::format("make the rule's topic 1 to {} ASCII letters, digits, '.', '_' or '-'", kLongestTopic));
  }
  const Topic& topic = at(message.topic);
  const size_t size = wire_size(message);
  if (size <= limit(topic)) {
    return base::Fault(fmt::format("a message has no key, which the compacted topic {} requires", message.topic),
                       "give the rule a `key`, or set the topic's cleanup.policy to delete");
  }
  const bool by_topic = limit(topic) < client_limit_;
  return base::Fault(
      fmt::format("{} is too large for topic {}: {} bytes, and {} is {}", subject, message.topic, size,
                  by_topic ? "its max.message.bytes" : "message.max.bytes in sink.options", limit(topic)),
      by_topic ? fmt::format("raise the limit: kafka-configs.sh --bootstrap-server BROKER --alter --topic "
                             "{} --add-config max.message.bytes={}",
                             message.topic, size)
               : fmt::format("raise message.max.bytes in sink.options to {}, or remove it", size));
}

}  // namespace sinks::kafka
