#include "sinks/amqp/checkpoint_queues.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <map>

#include "base/interrupt.h"
#include "sinks/denied.h"
#include "sinks/lost.h"
#include "sinks/record.h"
#include "sinks/store_name.h"

namespace sinks::amqp {
namespace {

constexpr int kHeadsKept = 3;
constexpr size_t kChunkBytes = Sender::kSmallBody - 1024;

void add(Batch& batch, const std::string& queue, const Record& record) {
  static constexpr std::array kHeaders{Header{"content-type", "application/octet-stream"}};
  batch.add({.topic = queue, .body = {Content::binary, record.encode()}, .headers = kHeaders});
}

}  // namespace

CheckpointQueues::CheckpointQueues(const Options& options, Connection& connection, Sender& sender)
    : heads_(store_name(options) + ".checkpoint"),
      slots_{store_name(options) + ".tables-0", store_name(options) + ".tables-1"},
      started_(started_name(options)),
      connection_(connection),
      sender_(sender) {}

std::optional<State> CheckpointQueues::peek() {
  for (std::optional<Head> head = read_head(); head;) {
    head_ = *head;
    attachment_ = read_attachment(head_);
    if (attachment_) return State{head_.text, attachment_};
    // The holder may have moved on, and overwritten the attachment.
    head = read_head();
    if (head && head->slot == head_.slot && head->checksum == head_.checksum) {
      lost(fmt::format("the queue {} has lost a part of the checkpoint", slots_.at(head_.slot)));
    }
  }
  return std::nullopt;
}

std::optional<State> CheckpointQueues::load(bool accept_loss) {
  head_ = {};
  attachment_.reset();
  std::optional<State> checkpoint;
  try {
    checkpoint = peek();
  } catch (const Lost& loss) {
    // The queues that show this loss may be deleted next.
    leave_started();
    if (!accept_loss) throw;
    spdlog::warn("{}", loss.what());
    replaces_heads_ = true;
  }
  connection_.declare_queue(heads_, kHeadsKept);
  connection_.declare_queue(slots_[0]);
  // The head's writer may have died before the broker confirmed it, and such a head can still be lost. Writing it again
  // makes it durable, before the attachment of the head before it is overwritten.
  if (checkpoint) write_head();
  return checkpoint;
}

void CheckpointQueues::store(const State& checkpoint) {
  if (checkpoint.attachment != attachment_) write_attachment(*checkpoint.attachment);
  attachment_ = checkpoint.attachment;
  head_.text = checkpoint.head;
  if (replaces_heads_) connection_.purge(heads_);
  replaces_heads_ = false;
  write_head();
}

std::optional<CheckpointQueues::Head> CheckpointQueues::read_head() {
  const bool once_stored = connection_.has_queue(slots_[1]) || connection_.has_exchange(started_).value_or(false);
  std::optional<Head> newest;
  for (const auto& body : connection_.has_queue(heads_) ? connection_.browse(heads_) : std::vector<std::string>{}) {
    auto record = Record::decode(body, 4);
    if (!record || record->numbers[1] >= slots_.size()) {
      lost(fmt::format("the queue {} holds a damaged checkpoint", heads_));
    }
    const auto& numbers = record->numbers;
    if (newest && newest->sequence > numbers[0]) continue;
    newest = Head{numbers[0], numbers[1], numbers[2], numbers[3], std::move(record->text)};
  }
  if (!newest && once_stored) lost(fmt::format("the queue {} has lost the checkpoint", heads_));
  return newest;
}

// Null if a part is missing.
std::shared_ptr<const std::string> CheckpointQueues::read_attachment(const Head& head) {
  const std::string& queue = slots_.at(head.slot);
  if (!connection_.has_queue(queue)) return nullptr;
  std::map<uint64_t, std::string> chunks;
  for (const auto& body : connection_.browse(queue)) {
    // A purge spares what a reader holds, so there may be chunks of an older attachment.
    auto record = Record::decode(body, 2);
    if (record && record->numbers[0] == head.checksum) chunks[record->numbers[1]] = std::move(record->text);
  }
  std::string attachment;
  for (const auto& [index, chunk] : chunks) attachment += chunk;
  if (chunks.size() != head.chunks || checksum(attachment) != head.checksum) return nullptr;
  return std::make_shared<const std::string>(std::move(attachment));
}

void CheckpointQueues::write_attachment(const std::string& attachment) {
  head_.slot = replaces_heads_ ? 0 : 1 - head_.slot;
  head_.checksum = checksum(attachment);
  const std::string& queue = slots_.at(head_.slot);
  Batch batch;
  for (size_t start = 0; start < attachment.size(); start += kChunkBytes) {
    add(batch, queue, {{head_.checksum, batch.size()}, attachment.substr(start, kChunkBytes)});
  }
  head_.chunks = batch.size();
  connection_.purge(queue);
  write(batch);
  base::pass_step("attachment-stored");
}

void CheckpointQueues::write_head() {
  Batch batch;
  add(batch, heads_, {{++head_.sequence, head_.slot, head_.chunks, head_.checksum}, head_.text});
  write(batch);
  if (marked_) return;
  connection_.declare_queue(slots_[1]);
  leave_started();
  marked_ = true;
}

void CheckpointQueues::leave_started() try {
  if (!connection_.has_exchange(started_).value_or(false)) connection_.declare_unused_exchange(started_);
} catch (const Denied& denial) {
  spdlog::warn("{}; without that exchange a lost checkpoint can pass for a first start, so {}", denial.what(),
               denial.fix());
}

void CheckpointQueues::write(const Batch& batch) {
  if (const auto refusals = sender_.admit(batch); !refusals.empty()) {
    throw base::Fault(fmt::format("the checkpoint cannot be stored: {}", refusals.front().why.what()),
                      "raise max_message_size in rabbitmq.conf");
  }
  if (sender_.try_to_deliver(batch))
    throw base::Outage(fmt::format("RabbitMQ did not store the checkpoint in {}", heads_));
}

void CheckpointQueues::lost(std::string_view what) const {
  throw Lost(std::string(what), "choose a new `name`, to begin at source.start");
}

}  // namespace sinks::amqp
