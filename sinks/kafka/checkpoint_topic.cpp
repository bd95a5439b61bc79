#include "sinks/kafka/checkpoint_topic.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>

#include "base/interrupt.h"
#include "sinks/denied.h"
#include "sinks/kafka/checkpoint_records.h"
#include "sinks/kafka/coordinators.h"
#include "sinks/record.h"
#include "sinks/store_name.h"
#include "sinks/topic_name.h"

namespace sinks::kafka {
namespace {

constexpr size_t kLargestChunk = size_t{256} << 10;
constexpr size_t kLeastHeadsBetweenAttachments = size_t{1} << 20;  // in bytes
constexpr std::string_view kEmptied = "has lost the checkpoint that it held";

}  // namespace

CheckpointTopic::CheckpointTopic(const Options& options)
    : options_(options), name_(store_name(options)), started_(started_name(options)) {}

void CheckpointTopic::prepare(Admin& admin) {
  try {
    if (exists(admin)) return;
  } catch (const Lost& loss) {
    note_loss(loss, admin);
  }
  create(admin);
}

bool CheckpointTopic::exists(Admin& admin) const {
  if (!is_legal_topic(started_.name())) {
    throw base::Fault(fmt::format("{} is not a legal Kafka topic name", started_.name()),
                      "make `name` at most 200 ASCII letters, digits, '.', '_' or '-'");
  }
  if (!admin.has_topic(name_)) {
    // Both of these only ever follow the topic, which may exist by now if two instances start together.
    if (!was_stored_ && !started_.exists(admin) && !has_group(admin, name_)) return false;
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
  // Only full segments are compacted. Hosted brokers restrict their size: Confluent Cloud's least is 50 MiB.
  const std::vector<Settings> choices{
      {{"cleanup.policy", "compact"}, {"segment.bytes", "4194304"}, {"delete.retention.ms", "600000"}},
      {{"cleanup.policy", "compact"}, {"segment.bytes", "52428800"}},
      {{"cleanup.policy", "compact"}}};
  for (const Settings& settings : choices) {
    try {
      admin.create_replicated_topic(name_, settings);
      break;
    } catch (const Denied& denial) {
      if (denial.denied() == Denied::What::connection || &settings == &choices.back()) throw;
    }
  }
  spdlog::info("created Kafka topic {} for the checkpoint", name_);
}

std::optional<State> CheckpointTopic::load(Admin& admin, Wait& wait) {
  const auto records = CheckpointRecords::read(options_, RD_KAFKA_ISOLATION_LEVEL_READ_UNCOMMITTED, wait);
  auto checkpoint = records.assemble();
  attachment_ = checkpoint ? checkpoint->attachment : nullptr;
  attachment_checksum_ = checkpoint ? checksum(*attachment_) : 0;
  cost_of_heads_ = records.cost_of_heads;
  chunk_keys_.clear();
  for (const auto& [key, bytes] : records.chunks) chunk_keys_.insert(key);
  if (checkpoint) {
    note_stored(admin);
    return checkpoint;
  }
  try {
    if (const auto how = records.damage(); !how.empty()) fail_as_lost(how);
    if (was_stored_ || started_.exists(admin)) fail_as_lost(kEmptied);
  } catch (const Lost& loss) {
    note_loss(loss, admin);
  }
  return std::nullopt;
}

std::optional<State> CheckpointTopic::peek(Admin& admin, Wait& wait) const {
  if (!exists(admin)) return std::nullopt;
  auto records = CheckpointRecords::read(options_, RD_KAFKA_ISOLATION_LEVEL_READ_COMMITTED, wait);
  const bool has_run = !records.head && (was_stored_ || started_.exists(admin));
  // The holder may have stored its first checkpoint just now.
  if (has_run) records = CheckpointRecords::read(options_, RD_KAFKA_ISOLATION_LEVEL_READ_UNCOMMITTED, wait);
  if (auto checkpoint = records.assemble()) return checkpoint;
  if (const auto how = records.damage(); !how.empty()) fail_as_lost(how);
  if (has_run) fail_as_lost(kEmptied);
  return std::nullopt;
}

void CheckpointTopic::note_stored(Admin& admin) {
  if (!was_stored_) started_.leave(admin);
  was_stored_ = true;
}

void CheckpointTopic::note_loss(const Lost& loss, Admin& admin) {
  const bool is_marked = started_.leave(admin);
  if (!accepts_loss_) throw Lost(loss);
  hides_loss_ = !is_marked;
  if (!std::exchange(has_logged_loss_, true)) spdlog::warn("{}", loss.what());
}

void CheckpointTopic::write_loss(Producer& producer, Wait& wait) {
  write(producer, kHeadKey, {Content::text, "lost"}, wait);
  hides_loss_ = false;
}

bool CheckpointTopic::needs_attachment(const State& checkpoint) const {
  return checkpoint.attachment != attachment_ || is_attachment_far_back();
}

// A start reads back as far as the attachment, so that is written again now and then.
bool CheckpointTopic::is_attachment_far_back() const {
  return cost_of_heads_ > std::max(kLeastHeadsBetweenAttachments, 4 * attachment_->size());
}

void CheckpointTopic::write_attachment(const State& checkpoint, Producer& producer, Wait& wait) {
  const std::string_view bytes = *checkpoint.attachment;
  const bool is_stored = attachment_ && *attachment_ == bytes && !is_attachment_far_back();
  attachment_ = checkpoint.attachment;
  if (is_stored) return;
  attachment_checksum_ = checksum(bytes);
  cost_of_heads_ = 0;
  const Topics& topics = producer.topics();
  const size_t step = std::clamp<size_t>(topics.limit(topics.at(name_)) / 2, 1, kLargestChunk);
  for (size_t offset = 0; offset < bytes.size(); offset += step) {
    const auto key = chunk_keys_.insert(chunk_key(attachment_checksum_, offset)).first;
    write(producer, *key, {Content::binary, bytes.substr(offset, step)}, wait);
  }
  base::pass_step("attachment-stored");
}

void CheckpointTopic::write_head(const State& checkpoint, Producer& producer, Wait& wait) {
  const std::string head = encode_head(checkpoint.head, attachment_checksum_, attachment_->size());
  write(producer, kHeadKey, {Content::binary, head}, wait);
  cost_of_heads_ += cost_of_head(head);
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
  throw Lost(fmt::format("the checkpoint's topic {} {}", name_, how), "choose a new `name`, to begin at source.start");
}

}  // namespace sinks::kafka
