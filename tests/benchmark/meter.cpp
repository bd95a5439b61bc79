#include "tests/benchmark/meter.h"

#include <rdkafka.h>

#include <charconv>
#include <thread>
#include <utility>

namespace benchmark {
namespace {

constexpr int kPatienceMs = 60'000;
constexpr double kColdShare = 0.4;

rd_kafka_t* new_consumer(const Kafka& kafka) {
  rd_kafka_conf_t* conf = rd_kafka_conf_new();
  for (const auto& [key, value] : Settings{{"bootstrap.servers", kafka.label()},
                                           {"group.id", "meter"},
                                           {"enable.auto.commit", "false"},
                                           {"socket.nagle.disable", "true"},
                                           {"fetch.queue.backoff.ms", "5"},
                                           {"isolation.level", "read_committed"}}) {
    rd_kafka_conf_set(conf, key.c_str(), value.c_str(), nullptr, 0);
  }
  return rd_kafka_new(RD_KAFKA_CONSUMER, conf, nullptr, 0);
}

}  // namespace

Meter::Meter(const Kafka& kafka, std::string topic)
    : topic_(std::move(topic)), consumer_(new_consumer(kafka), rd_kafka_destroy) {}

int64_t Meter::end() const {
  int64_t low = 0;
  int64_t high = 0;
  rd_kafka_query_watermark_offsets(consumer_.get(), topic_.c_str(), 0, &low, &high, kPatienceMs);
  return high;
}

Meter::Order Meter::next() {
  if (!std::exchange(assigned_, true)) {
    rd_kafka_topic_partition_list_t* partitions = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_list_add(partitions, topic_.c_str(), 0)->offset = 0;
    rd_kafka_assign(consumer_.get(), partitions);
    rd_kafka_topic_partition_list_destroy(partitions);
  }
  const std::unique_ptr<rd_kafka_message_t, void (*)(rd_kafka_message_t*)> message(
      rd_kafka_consumer_poll(consumer_.get(), kPatienceMs), rd_kafka_message_destroy);
  if (!message || message->err != RD_KAFKA_RESP_ERR_NO_ERROR)
    throw std::runtime_error("an order is missing from " + topic_);
  // 42 or {"id":42}
  const std::string_view key(static_cast<const char*>(message->key), message->key_len);
  Order order{.appended_ms = rd_kafka_message_timestamp(message.get(), nullptr)};
  std::from_chars(key.begin() + (key.find(':') + 1), key.end(), order.id);
  return order;
}

Run watch_backlog(Process& process, const Kafka& kafka, const std::string& topic, int64_t rows) {
  const auto launched = std::chrono::system_clock::now().time_since_epoch() / 1ms;
  const auto warm_from = static_cast<int64_t>(kColdShare * static_cast<double>(rows));
  Meter meter(kafka, topic);
  // Reading the messages now would take the processor from the contestant.
  const auto wait_for = [&](int64_t count) {
    int64_t end = 0;
    process.wait_until(
        "its messages",
        [&] {
          std::this_thread::sleep_for(50ms);
          return (end = meter.end()) >= count;
        },
        30min);
    return end;
  };
  const int64_t rows_before = wait_for(warm_from);
  const double cpu_before = process.cpu_seconds();
  wait_for(rows);
  Run run{.cpu_us_per_row = (process.cpu_seconds() - cpu_before) * 1e6 / static_cast<double>(rows - rows_before)};

  int64_t warm_ms = 0;
  Meter::Order order;
  for (int64_t id = 1; id <= rows; ++id) {
    order = meter.next();
    if (order.id != id) throw std::runtime_error(fmt::format("{} has order {} in place of {}", topic, order.id, id));
    if (id == 1) run.first_message_seconds = static_cast<double>(order.appended_ms - launched) / 1000;
    if (id == warm_from) warm_ms = order.appended_ms;
  }
  run.rows_per_second = static_cast<double>(rows - warm_from) * 1000 / static_cast<double>(order.appended_ms - warm_ms);
  run.peak_mib = static_cast<double>(process.peak_rss_bytes()) / (1 << 20);
  process.stop();
  return run;
}

}  // namespace benchmark
