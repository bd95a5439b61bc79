#include "sinks/kafka/producer.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/assert.h"
#include "base/hash.h"
#include "sinks/store_name.h"

namespace sinks::kafka {
namespace {

using namespace std::chrono_literals;

// The broker is still writing the last transaction's markers for about this long, and a transaction that begins
// meanwhile is put off by 20 ms. The wait ends a commit, so that the next one has what arrives during it.
constexpr auto kTransactionGap = 2500us;
constexpr int kFarewellMs = 300;
constexpr auto kSuspiciousWait = 3s;
// Of a record batch, if its topic does not tell.
constexpr size_t kUsualLimit = 1'000'000;
// A wait for more than this is one for throughput, and not for latency.
constexpr size_t kMuchPending = size_t{256} << 10;
constexpr auto kNudgePause = 12ms;
constexpr int kFlusherMs = 20;
constexpr auto kTimeoutKey = "transaction.timeout.ms";

// The gauge tries lz4, and the other two leave less than that.
bool compresses_well(const Options& options) {
  return std::ranges::all_of(options.client, [](const auto& option) {
    const auto& [key, value] = option;
    const bool is_codec = key.ends_with("compression.type") || key.ends_with("compression.codec");
    return !is_codec || value == "lz4" || value == "zstd" || value == "gzip";
  });
}

Settings producer_settings(const Options& options, const TransactionTimeout* timeout, const Packing* packing) {
  Settings settings{{"enable.idempotence", "true"},
                    {"partitioner", "murmur2_random"},
                    {"compression.type", "lz4"},
                    // Only fills requests while a large batch is being written: a flush does not linger.
                    {"linger.ms", "5"},
                    // librdkafka needs about 500 bytes for each message that it holds.
                    {"queue.buffering.max.messages", "30000"},
                    // The topic's own limit decides.
                    {"message.max.bytes", "1000000000"},
                    {"topic.metadata.propagation.max.ms", "5000"}};
  if (packing != nullptr)
    settings.insert({{"batch.size", std::to_string(packing->batch_size())}, {"batch.num.messages", "30000"}});
  if (timeout != nullptr) {
    settings["transactional.id"] = store_name(options);
    settings[kTimeoutKey] = std::to_string(timeout->value() / 1ms);
    // Every write ends in a flush here, and librdkafka spins through the last millisecond of each lingering.
    settings["linger.ms"] = "100";
  } else {
    // No message may be given up while later ones go on.
    settings["message.timeout.ms"] = "0";
    settings["enable.gapless.guarantee"] = "true";
  }
  return settings;
}

// librdkafka refuses a socket.timeout.ms beyond the transaction's timeout, and left to itself it fits one to that.
Options fitted(Options options, const TransactionTimeout* timeout) {
  if (timeout != nullptr && !options.client.contains(kTimeoutKey)) options.client.erase("socket.timeout.ms");
  return options;
}

// To librdkafka a null pointer is a null key or value, and an empty one needs any other pointer.
char* bytes_of(const Payload& payload) {
  if (payload.content == Content::none) return nullptr;
  return const_cast<char*>(payload.bytes.empty() ? "" : payload.bytes.data());
}

using Headers = Handle<rd_kafka_headers_t, rd_kafka_headers_destroy>;

Headers headers_of(const Message& message) {
  Headers headers(rd_kafka_headers_new(1 + message.headers.size()));
  const auto add = [&](std::string_view name, std::string_view value) {
    rd_kafka_header_add(headers.get(), name.data(), std::ssize(name), value.data(), std::ssize(value));
  };
  add("id", message.id);
  for (const auto& header : message.headers) add(header.name, header.value);
  return headers;
}

// A consumer that drops repeated ids must not drop the copy for another partition. A UUID stays one.
std::string id_of_copy(std::string_view id, int32_t partition) {
  if (partition == 0) return std::string(id);
  constexpr size_t kDigits = 12;
  const uint64_t hash = base::hash_bytes(fmt::format("{}/{}", id, partition)).low;
  return fmt::format("{}{:012x}", id.substr(0, id.size() - std::min(id.size(), kDigits)), hash >> (64 - 4 * kDigits));
}

}  // namespace

Producer::Producer(const Options& options, TransactionTimeout* timeout, Packing* packing)
    : packing_(packing != nullptr && packing->trusts_gauge && compresses_well(options) ? packing : nullptr),
      client_(RD_KAFKA_PRODUCER, fitted(options, timeout), producer_settings(options, timeout, packing_),
              [this](rd_kafka_t* /*handle*/, rd_kafka_event_t* event) {
                if (deliveries_.note(event)) client_.forget_error();
              }),
      topics_(client_, options),
      batch_size_(client_.number_setting("batch.size")),
      timeout_(timeout) {}

Producer::~Producer() {
  flusher_ = {};
  if (begun_) {
    timeout_->note(*begun_, Wait::Clock::now(), false);
    // Left open, it would hold up read_committed consumers until the next start, or until it times out.
    const Error ignored(rd_kafka_abort_transaction(client_.get(), kFarewellMs));
  }
  rd_kafka_purge(client_.get(), RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT | RD_KAFKA_PURGE_F_NON_BLOCKING);
}

void Producer::write(const Batch& batch, Wait& wait) {
  plan_turns(batch);
  std::vector<Header> headers;
  timestamp_ = std::chrono::system_clock::now().time_since_epoch() / 1ms;
  for (const Turn& turn : turns_) {
    const Message message = batch.at(turn.index, headers);
    if (message.to_every_partition) {
      write_to_every_partition(message, wait);
    } else {
      const Topics::Topic& topic = topics_.at(message.topic);
      const int32_t partition = turn.partition ? *turn.partition : topics_.partition_for(topic, message);
      enqueue(topic, message, {.partition = partition, .share = turn.share}, wait);
    }
  }
}

// librdkafka walks a partition's messages several times, which is slow if they lie among those of other partitions.
void Producer::plan_turns(const Batch& batch) {
  turns_.clear();
  CompressionGauge::Slice slice{packing_ != nullptr ? 0 : batch.size()};
  for (size_t i = 0; i < batch.size(); ++i) {
    if (i == slice.end) slice = gauge_.slice_from(batch, i);
    turns_.push_back({.index = i, .share = slice.share});
  }
  if (!topics_.are_partitioned()) return;
  std::vector<Header> headers;
  for (Turn& turn : turns_) {
    const Message message = batch.at(turn.index, headers);
    turn.partition = topics_.partition_for(topics_.at(message.topic), message);
    // Such a message may share a partition with any other.
    if (turn.partition == RD_KAFKA_PARTITION_UA || message.to_every_partition) return;
  }
  std::ranges::stable_sort(turns_, {}, &Turn::partition);
}

void Producer::write_to_every_partition(Message message, Wait& wait) {
  const auto& topic = topics_.at(message.topic);
  ASSERT_HOLDS(topic.partitions > 0);
  if (topic.needs_key && message.key.content == Content::none) message.key = {Content::json, "{}"};
  for (int32_t partition = 0; partition < topic.partitions; ++partition) {
    const std::string id = id_of_copy(message.id, partition);
    Message copy = message;
    copy.id = id;
    enqueue(topic, copy, {.partition = partition}, wait);
  }
}

void Producer::write_and_keep(Batch& batch, Wait& wait) {
  write(batch, wait);
  if (!topics_.are_partitioned()) {
    nudge();
  } else if (packing_ != nullptr && packing_->is_far) {
    keep_flushing();
  }
  while (deliveries_.pending_of_oldest() > 0) await_deliveries(1, wait);
  deliveries_.open_generation();
  std::swap(kept_.front(), batch);
  std::ranges::rotate(kept_, kept_.begin() + 1);
  batch.clear();
}

void Producer::write_state(const Message& message, Wait& wait) {
  enqueue(topics_.at(message.topic), message, {.is_state = true}, wait);
}

void Producer::make_room(const Topics::Topic& topic, const Message& message, const Manner& manner, Wait& wait) {
  const PartitionLoad::Limits limits{batch_size_,
                                     topic.limit.value_or(packing_ != nullptr ? kUsualLimit : batch_size_)};
  if (limits.compressed >= limits.plain) return;
  // Without the gauge nothing may overflow, so all count as one partition, as those of librdkafka's choice always do.
  const size_t partition = packing_ != nullptr ? std::max(manner.partition, 0) : 0;
  const auto fits = [&] {
    std::vector<PartitionLoad>& loads = loads_[&topic];
    loads.resize(topic.partitions);
    return loads[partition].add(record_size(message), topic.keeps_compression ? manner.share : 1, limits);
  };
  if (fits()) return;
  flush(wait);
  fits();  // alone it does, as it was admitted
}

void Producer::enqueue(const Topics::Topic& topic, const Message& message, const Manner& manner, Wait& wait) {
  make_room(topic, message, manner, wait);
  const bool is_state = manner.is_state;
  Headers headers = is_state ? nullptr : headers_of(message);
  auto* next = fields_.begin();
  const auto field = [&](rd_kafka_vtype_t type) -> auto& {
    next->vtype = type;
    return (next++)->u;
  };
  field(RD_KAFKA_VTYPE_RKT).rkt = topic.handle.get();
  field(RD_KAFKA_VTYPE_PARTITION).i32 = manner.partition;
  field(RD_KAFKA_VTYPE_MSGFLAGS).i = is_state ? RD_KAFKA_MSG_F_COPY : 0;
  field(RD_KAFKA_VTYPE_TIMESTAMP).i64 = is_state ? 0 : timestamp_;  // 0 is now
  field(RD_KAFKA_VTYPE_KEY).mem = {bytes_of(message.key), message.key.bytes.size()};
  field(RD_KAFKA_VTYPE_VALUE).mem = {bytes_of(message.body), message.body.bytes.size()};
  field(RD_KAFKA_VTYPE_OPAQUE).ptr = deliveries_.opaque();
  field(RD_KAFKA_VTYPE_HEADERS).headers = headers.get();
  while (const Error error{rd_kafka_produceva(client_.get(), fields_.data(), fields_.size())}) {
    if (const auto code = rd_kafka_error_code(error.get()); code != RD_KAFKA_RESP_ERR__QUEUE_FULL) {
      linger();  // a failed transaction refuses new messages before the report that says why
      verify_deliveries();
      fail(code, fmt::format("write to topic {}", message.topic), rd_kafka_error_string(error.get()));
    }
    await_deliveries(1, wait);
  }
  std::ignore = headers.release();  // the message owns them now
  deliveries_.count_written(message.body.bytes.size());
}

void Producer::flush(Wait& wait) {
  while (!await_deliveries(Wait::kSliceMs, wait)) continue;
  flusher_ = {};
  loads_.clear();
  batches_fill_ = true;
  nudged_at_.reset();
}

// librdkafka has one request in flight for each partition, and while it is told to flush, its thread spins until that
// is answered. So in a backlog it is told only for a moment, and only when an answer may have freed a partition.
void Producer::nudge() {
  const uint64_t reports = deliveries_.reports();
  const bool has_full_batch = batches_fill_ && deliveries_.pending() > batch_size_;
  if (std::exchange(nudged_at_, reports) != reports && !has_full_batch) rd_kafka_flush(client_.get(), 1);
}

// So that no partition of a far broker sits out a round trip while the writer is busy.
void Producer::keep_flushing() {
  if (flusher_.joinable()) return;
  flusher_ = std::jthread([this](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      if (rd_kafka_flush(client_.get(), kFlusherMs) == RD_KAFKA_RESP_ERR_NO_ERROR) std::this_thread::sleep_for(1ms);
    }
  });
}

// Several partitions get a real flush: none fills a record batch, and a nudge is over before all have been served.
bool Producer::await_deliveries(int most_ms, Wait& wait) {
  bool done = false;
  if (deliveries_.pending() > kMuchPending && !topics_.are_partitioned()) {
    nudge();
    if (!deliveries_.wait_for_more_than(*nudged_at_, kNudgePause)) {
      batches_fill_ = false;
      nudged_at_.reset();
    }
  } else {
    done = rd_kafka_flush(client_.get(), most_ms) == RD_KAFKA_RESP_ERR_NO_ERROR;
  }
  verify_deliveries();
  if (done) waiting_since_.reset();
  if (!done) keep_waiting(wait);
  return done;
}

// librdkafka holds on to the messages of a deleted topic until they time out, which may be never.
void Producer::keep_waiting(Wait& wait) {
  client_.tick(wait, "acknowledge messages");
  const auto now = Wait::Clock::now();
  if (!waiting_since_) waiting_since_ = now;
  if (now - *waiting_since_ < kSuspiciousWait) return;
  topics_.verify_present(wait);
  waiting_since_.reset();
}

void Producer::linger() { rd_kafka_flush(client_.get(), kFarewellMs); }

void Producer::fence(Wait& wait) { complete(rd_kafka_init_transactions, "start transactions", wait); }

void Producer::begin() {
  if (begun_) return;
  if (const Error error{rd_kafka_begin_transaction(client_.get())}) {
    fail(rd_kafka_error_code(error.get()), "begin a transaction", rd_kafka_error_string(error.get()));
  }
  begun_ = Wait::Clock::now();
}

void Producer::commit(Wait& wait) {
  flush(wait);
  complete(rd_kafka_commit_transaction, "commit a transaction", wait);
  timeout_->note(*begun_, Wait::Clock::now(), true);
  begun_.reset();
  std::this_thread::sleep_for(kTransactionGap);
}

// A step that times out goes on in the background, and the next call waits for the same outcome.
void Producer::complete(rd_kafka_error_t* (*step)(rd_kafka_t*, int), std::string_view task, Wait& wait) {
  while (const Error error{step(client_.get(), Wait::kSliceMs)}) {
    const auto code = rd_kafka_error_code(error.get());
    if (rd_kafka_error_is_retriable(error.get()) == 0) fail(code, task, rd_kafka_error_string(error.get()));
    fail_if_refused(code, task, rd_kafka_error_string(error.get()));
    client_.tick(wait, task);
  }
}

void Producer::verify_deliveries() {
  if (deliveries_.failure().code == RD_KAFKA_RESP_ERR_NO_ERROR) return;
  if (deliveries_.failure().is_purge()) linger();
  const Deliveries::Failure failure = deliveries_.failure();
  const std::string task = "write to topic " + failure.topic;
  const bool too_large = failure.code == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE;
  // The next producer reads the new limit, and either keeps below it or names the message.
  if (too_large && (packing_ != nullptr || topics_.at(failure.topic).limit)) {
    if (packing_ != nullptr) packing_->trusts_gauge = false;
    throw base::Outage(fmt::format("cannot {}: its max.message.bytes has been lowered{}", task,
                                   packing_ != nullptr ? ", or messages compress less than others like them" : ""));
  }
  fail(failure.code, task, rd_kafka_err2str(failure.code));
}

void Producer::fail(rd_kafka_resp_err_t code, std::string_view task, std::string_view detail) {
  fail_if_refused(code, task, detail);
  std::array<char, 512> cause{};
  if (const auto fatal = rd_kafka_fatal_error(client_.get(), cause.data(), cause.size())) {
    detail = cause.data();
    fail_if_refused(fatal, task, detail);
  }
  throw base::Outage(fmt::format("cannot {} on Kafka: {}", task, detail));
}

}  // namespace sinks::kafka
