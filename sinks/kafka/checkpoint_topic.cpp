#include "sinks/kafka/checkpoint_topic.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "base/interrupt.h"
#include "sinks/kafka/coordinators.h"
#include "sinks/record.h"
#include "sinks/store_name.h"
#include "sinks/topic_name.h"

namespace sinks::kafka {
namespace {

constexpr std::string_view kHeadKey = "checkpoint";
constexpr std::string_view kChunkKeys = "attachment/";
constexpr size_t kLargestChunk = size_t{256} << 10;

// The numbers of a head's Record.
enum Field { attachment_checksum, attachment_size, field_count };

std::string chunk_prefix(uint64_t checksum) { return fmt::format("{}{:016x}/", kChunkKeys, checksum); }

// Chunks are named by where they start, so chunks of any size fit together.
std::string chunk_key(uint64_t checksum, size_t offset) { return chunk_prefix(checksum) + std::to_string(offset); }

Settings reader_settings() {
  return {{"isolation.level", "read_committed"}, {"enable.partition.eof", "true"},
          {"enable.auto.commit", "false"},       {"auto.offset.reset", "error"},
          {"fetch.wait.max.ms", "10"},           {"fetch.error.backoff.ms", "50"},
          {"fetch.queue.backoff.ms", "1"},       {"queued.max.messages.kbytes", "4096"},
          {"queued.min.messages", "10000"}};
}

// Reads partition 0, outside any consumer group.
class Reader {
 public:
  using Fetched = Handle<rd_kafka_message_t, rd_kafka_message_destroy>;

  Reader(TopicHandle topic, int64_t offset) : topic_(std::move(topic)) {
    rd_kafka_consume_start(topic_.get(), 0, offset);
  }
  ~Reader() { rd_kafka_consume_stop(topic_.get(), 0); }

  Fetched next() { return Fetched(rd_kafka_consume(topic_.get(), 0, Wait::kSliceMs)); }

 private:
  TopicHandle topic_;
};

std::string_view view(const void* bytes, size_t size) { return {static_cast<const char*>(bytes), size}; }

}  // namespace

struct CheckpointTopic::Contents {
  std::optional<std::string> head;
  std::map<std::string, std::string> chunks;
  bool has_deletions = false;

  void apply(const rd_kafka_message_t& record) {
    const std::string_view key = view(record.key, record.key_len);
    const std::string_view value = view(record.payload, record.len);
    const bool deleted = record.payload == nullptr;
    has_deletions |= deleted;
    if (key == kHeadKey) {
      head = deleted ? std::nullopt : std::optional<std::string>(value);
    } else if (deleted) {
      chunks.erase(std::string(key));
    } else if (key.starts_with(kChunkKeys)) {
      chunks[std::string(key)] = value;
    }
  }
};

CheckpointTopic::CheckpointTopic(const Options& options) : options_(options), name_(store_name(options)) {}

bool CheckpointTopic::exists(Admin& admin) const {
  if (!is_legal_topic(name_)) {
    throw base::Fault(fmt::format("{} is not a legal Kafka topic name", name_),
                      "make `name` at most 237 ASCII letters, digits, '.', '_' or '-'");
  }
  if (!admin.has_topic(name_)) {
    // The group is only ever joined once the topic exists, as it may by now if two instances start together.
    if (!was_stored_ && !has_group(admin, name_)) return false;
    if (!admin.has_topic(name_)) fail_as_lost("has been deleted");
  }
  const std::string policy = admin.settings_of(RD_KAFKA_RESOURCE_TOPIC, {name_})[name_]["cleanup.policy"];
  if (policy.empty() || policy == "compact") return true;
  throw base::Fault(
      fmt::format("topic {} has cleanup.policy={}, so Kafka would delete the checkpoint in it", name_, policy),
      fmt::format("kafka-configs.sh --bootstrap-server BROKER --alter --topic {} --add-config "
                  "cleanup.policy=compact",
                  name_));
}

void CheckpointTopic::create(Admin& admin) const {
  const Settings required{{"cleanup.policy", "compact"}};
  // Every start reads all that is not compacted yet, the markers of transactions included.
  Settings brisk{{"segment.bytes", "4194304"}, {"delete.retention.ms", "600000"}};
  brisk.insert(required.begin(), required.end());
  try {
    admin.create_topics({name_}, 1, brisk);
  } catch (const base::Fault&) {
    // Hosted brokers restrict those settings.
    admin.create_topics({name_}, 1, required);
  }
  spdlog::info("created Kafka topic {} for the checkpoint", name_);
}

std::optional<State> CheckpointTopic::load(Wait& wait) {
  const Contents contents = read(true, wait);
  auto checkpoint = assemble(contents);
  attachment_ = checkpoint ? checkpoint->attachment : nullptr;
  attachment_checksum_ = checkpoint ? checksum(*attachment_) : 0;
  chunk_keys_.clear();
  for (const auto& [key, bytes] : contents.chunks) chunk_keys_.insert(key);
  if (checkpoint) note_stored();
  return checkpoint;
}

std::optional<State> CheckpointTopic::peek(Wait& wait) const { return assemble(read(false, wait)); }

CheckpointTopic::Contents CheckpointTopic::read(bool past_open_transactions, Wait& wait) const {
  Client client(RD_KAFKA_CONSUMER, options_, reader_settings());
  Admin admin(client, wait);
  const std::string task = "read the checkpoint in topic " + name_;
  const int64_t end = admin.offset(name_, RD_KAFKA_OFFSET_SPEC_LATEST);
  if (end == 0) return {};
  // Left to itself, librdkafka can take half a second to look for the start.
  const int64_t start = admin.offset(name_, RD_KAFKA_OFFSET_SPEC_EARLIEST);
  Contents contents{.has_deletions = start > 0};
  Reader reader(client.open_topic(name_), start);
  for (bool done = start == end; !done; client.tick(wait, task)) {
    const auto record = reader.next();
    if (!record) continue;
    if (record->err == RD_KAFKA_RESP_ERR_NO_ERROR) {
      contents.apply(*record);
      done = record->offset + 1 >= end;
    } else if (record->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
      // An open transaction makes the topic seem to end early.
      done = record->offset >= end || !past_open_transactions;
    } else {
      fail_if_lasting(record->err, task, rd_kafka_message_errstr(record.get()));
      throw base::Outage(fmt::format("cannot {}: {}", task, rd_kafka_message_errstr(record.get())));
    }
  }
  return contents;
}

std::optional<State> CheckpointTopic::assemble(const Contents& contents) const {
  if (!contents.head) {
    // A crash in the first commit leaves aborted records or, without transactions, chunks. That is no loss.
    if (was_stored_ || contents.has_deletions) fail_as_lost("has lost the checkpoint that it held");
    return std::nullopt;
  }
  auto record = Record::decode(*contents.head, field_count);
  if (!record) fail_as_lost("holds a damaged checkpoint");
  const uint64_t expected = record->numbers[attachment_checksum];
  std::string attachment;
  while (attachment.size() < record->numbers[attachment_size]) {
    const auto chunk = contents.chunks.find(chunk_key(expected, attachment.size()));
    if (chunk == contents.chunks.end() || chunk->second.empty()) break;
    attachment += chunk->second;
  }
  if (checksum(attachment) != expected) fail_as_lost("has lost a part of its checkpoint");
  return State{std::move(record->text), std::make_shared<const std::string>(std::move(attachment))};
}

void CheckpointTopic::write_attachment(const State& checkpoint, Producer& producer, Wait& wait) {
  const std::string_view bytes = *checkpoint.attachment;
  const bool is_stored = attachment_ && *attachment_ == bytes;
  attachment_ = checkpoint.attachment;
  if (is_stored) return;
  attachment_checksum_ = checksum(bytes);
  const Topics& topics = producer.topics();
  const size_t step = std::clamp<size_t>(topics.limit(topics.at(name_)) / 2, 1, kLargestChunk);
  for (size_t offset = 0; offset < bytes.size(); offset += step) {
    const auto key = chunk_keys_.insert(chunk_key(attachment_checksum_, offset)).first;
    write(producer, *key, {Content::binary, bytes.substr(offset, step)}, wait);
  }
  base::pass_step("attachment-stored");
}

void CheckpointTopic::write_head(const State& checkpoint, Producer& producer, Wait& wait) const {
  const Record record{{attachment_checksum_, attachment_->size()}, checkpoint.head};
  write(producer, kHeadKey, {Content::binary, record.encode()}, wait);
}

void CheckpointTopic::sweep(Producer& producer, Wait& wait) {
  const std::string current = chunk_prefix(attachment_checksum_);
  std::erase_if(chunk_keys_, [&](const std::string& key) {
    if (key.starts_with(current)) return false;
    write(producer, key, {}, wait);
    return true;
  });
}

void CheckpointTopic::write(Producer& producer, std::string_view key, Payload value, Wait& wait) const {
  const Message message{.topic = name_, .key = {Content::text, key}, .body = value};
  const Topics& topics = producer.topics();
  if (const size_t limit = topics.limit(topics.at(name_)); wire_size(message) > limit) {
    throw base::Fault(
        fmt::format("the checkpoint takes {} bytes, and topic {} only {}", wire_size(message), name_, limit),
        "raise that topic's max.message.bytes, and message.max.bytes if it is in sink.options");
  }
  producer.write_state(message, wait);
}

void CheckpointTopic::fail_as_lost(std::string_view how) const {
  throw base::Fault(
      fmt::format("the checkpoint's topic {} {}", name_, how),
      fmt::format("choose a new `name` (or delete both the topic and the consumer group {}), and set `start` "
                  "to where publishing should go on, such as the `position` header of the last message",
                  name_));
}

}  // namespace sinks::kafka
