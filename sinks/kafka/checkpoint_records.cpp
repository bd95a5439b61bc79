#include "sinks/kafka/checkpoint_records.h"

#include <fmt/format.h>

#include <algorithm>

#include "sinks/kafka/admin.h"
#include "sinks/kafka/reader.h"
#include "sinks/record.h"
#include "sinks/store_name.h"

namespace sinks::kafka {
namespace {

constexpr std::string_view kChunkKeys = "attachment/";
constexpr int64_t kFirstWindow = 512;  // in offsets

// The numbers of a head's Record.
enum Field { attachment_checksum, attachment_size, field_count };

CheckpointRecords read_between(const Options& options, int64_t from, int64_t end, Client& client, Wait& wait) {
  const std::string task = "read the checkpoint in topic " + store_name(options);
  CheckpointRecords records;
  // A record after the end may belong to a checkpoint of which the rest is still to come.
  read_topic(client, store_name(options), {{0, {from, end}}}, task, wait,
             [&](const rd_kafka_message_t& record) { return records.apply(record), true; });
  records.has_gaps = records.count < end - from;
  return records;
}

}  // namespace

std::string chunk_prefix(uint64_t checksum) { return fmt::format("{}{:016x}/", kChunkKeys, checksum); }

std::string chunk_key(uint64_t checksum, size_t offset) { return chunk_prefix(checksum) + std::to_string(offset); }

std::string encode_head(std::string text, uint64_t checksum, size_t size) {
  return Record{{checksum, size}, std::move(text)}.encode();
}

size_t cost_of_head(std::string_view encoded) {
  constexpr size_t kFraming = 200;  // its own, and a transaction's marker
  return encoded.size() + kFraming;
}

CheckpointRecords CheckpointRecords::read(const Options& options, rd_kafka_IsolationLevel_t end, Wait& wait) {
  Client client(RD_KAFKA_CONSUMER, options, reader_settings());
  Admin admin(client, wait);
  const int64_t last = admin.offset(store_name(options), RD_KAFKA_OFFSET_SPEC_LATEST, end);
  if (last == 0) return {};
  const int64_t first = admin.offset(store_name(options), RD_KAFKA_OFFSET_SPEC_EARLIEST, end);
  for (int64_t window = kFirstWindow;; window *= 4) {
    const int64_t from = std::max(first, last - window);
    CheckpointRecords records = read_between(options, from, last, client, wait);
    records.has_deletions |= first > 0;
    if (from == first || records.assemble()) return records;
  }
}

void CheckpointRecords::apply(const rd_kafka_message_t& record) {
  const std::string_view key = view(record.key, record.key_len);
  const std::string_view value = view(record.payload, record.len);
  const bool deleted = record.payload == nullptr;
  ++count;
  has_deletions |= deleted;
  if (key == kHeadKey) {
    head = deleted ? std::nullopt : std::optional<std::string>(value);
    cost_of_heads += cost_of_head(value);
  } else if (deleted) {
    chunks.erase(std::string(key));
  } else if (key.starts_with(kChunkKeys)) {
    chunks[std::string(key)] = value;
    cost_of_heads = 0;
  }
}

std::optional<State> CheckpointRecords::assemble() const {
  auto record = head ? Record::decode(*head, field_count) : std::nullopt;
  if (!record) return std::nullopt;
  const uint64_t expected = record->numbers[attachment_checksum];
  std::string attachment;
  while (attachment.size() < record->numbers[attachment_size]) {
    const auto chunk = chunks.find(chunk_key(expected, attachment.size()));
    if (chunk == chunks.end() || chunk->second.empty()) break;
    attachment += chunk->second;
  }
  if (checksum(attachment) != expected) return std::nullopt;
  return State{std::move(record->text), std::make_shared<const std::string>(std::move(attachment))};
}

std::string_view CheckpointRecords::damage() const {
  if (head)
    return Record::decode(*head, field_count) ? "has lost a part of its checkpoint" : "holds a damaged checkpoint";
  // A crash in the first commit leaves aborted records or, without transactions, nothing but chunks.
  return has_deletions || (has_gaps && !chunks.empty()) ? "has lost the checkpoint that it held" : "";
}

}  // namespace sinks::kafka
