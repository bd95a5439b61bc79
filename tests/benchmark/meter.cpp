#include "tests/benchmark/meter.h"

#include <rdkafka.h>

#include <algorithm>
#include <charconv>
#include <ranges>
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

// 42, JSON that ends in "id":42, or Avro.
int64_t id_in(std::string_view key) {
  constexpr size_t kAvroFrame = 5;
  int64_t id = 0;
  if (!key.starts_with('\0')) return std::from_chars(key.begin() + (key.rfind(':') + 1), key.end(), id), id;
  for (const char byte : key.substr(kAvroFrame) | std::views::reverse) id = id << 7 | (byte & 0x7f);
  return id / 2;
}

}  // namespace

Meter::Meter(const Kafka& kafka, std::string topic)
    : topic_(std::move(topic)),
      partitions_(kafka.partitions(topic_)),
      consumer_(new_consumer(kafka), rd_kafka_destroy) {}

int64_t Meter::end() const {
  int64_t sum = 0;
  for (int partition = 0; partition < partitions_; ++partition) {
    int64_t low = 0;
    int64_t high = 0;
    rd_kafka_query_watermark_offsets(consumer_.get(), topic_.c_str(), partition, &low, &high, kPatienceMs);
    sum += high;
  }
  return sum;
}

Meter::Order Meter::next() {
  if (!std::exchange(assigned_, true)) {
    rd_kafka_topic_partition_list_t* partitions = rd_kafka_topic_partition_list_new(1);
    for (int partition = 0; partition < partitions_; ++partition)
      rd_kafka_topic_partition_list_add(partitions, topic_.c_str(), partition)->offset = 0;
    rd_kafka_assign(consumer_.get(), partitions);
    rd_kafka_topic_partition_list_destroy(partitions);
  }
  const std::unique_ptr<rd_kafka_message_t, void (*)(rd_kafka_message_t*)> message(
      rd_kafka_consumer_poll(consumer_.get(), kPatienceMs), rd_kafka_message_destroy);
  if (!message || message->err != RD_KAFKA_RESP_ERR_NO_ERROR)
    throw std::runtime_error("an order is missing from " + topic_);
  return {id_in({static_cast<const char*>(message->key), message->key_len}),
          rd_kafka_message_timestamp(message.get(), nullptr), message->partition};
}

Run watch_backlog(Process& process, const Kafka& kafka, const std::string& topic, int64_t rows, Ordering ordering) {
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

  std::vector<bool> seen(rows + 1);
  std::map<int32_t, int64_t> last_ids;
  std::vector<int64_t> times;
  while (std::ssize(times) < rows) {
    const Meter::Order order = meter.next();
    const bool is_late = std::exchange(last_ids[order.partition], order.id) > order.id && ordering == Ordering::by_id;
    if (order.id < 1 || order.id > rows || seen[order.id] || is_late)
      throw std::runtime_error(fmt::format("{} has order {} twice or out of place", topic, order.id));
    seen[order.id] = true;
    times.push_back(order.appended_ms);
  }
  std::ranges::sort(times);
  run.first_message_seconds = static_cast<double>(times.front() - launched) / 1000;
  run.last_message_seconds = static_cast<double>(times.back() - launched) / 1000;
  // The messages of one request share their time, so the stretch begins after the last of them.
  const auto cold_end = std::ranges::upper_bound(times, times[warm_from]);
  run.rows_per_second =
      static_cast<double>(times.end() - cold_end) * 1000 / static_cast<double>(times.back() - times[warm_from]);
  run.peak_mib = static_cast<double>(process.peak_rss_bytes()) / (1 << 20);
  process.kill();  // a worker with Apicurio's converter never ends by itself
  return run;
}

}  // namespace benchmark
