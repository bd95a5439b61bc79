#include "sinks/kafka/reader.h"

#include <fmt/format.h>

#include <vector>

namespace sinks::kafka {
namespace {

class Fetcher {
 public:
  using Fetched = Handle<rd_kafka_message_t, rd_kafka_message_destroy>;

  Fetcher(Client& client, const std::string& topic)
      : topic_(client.open_topic(topic)), queue_(rd_kafka_queue_new(client.get())) {}
  ~Fetcher() {
    for (const int32_t partition : started_) rd_kafka_consume_stop(topic_.get(), partition);
  }

  void start(int32_t partition, int64_t offset) {
    rd_kafka_consume_start_queue(topic_.get(), started_.emplace_back(partition), offset, queue_.get());
  }
  Fetched next() { return Fetched(rd_kafka_consume_queue(queue_.get(), Wait::kSliceMs)); }

 private:
  TopicHandle topic_;
  Queue queue_;
  std::vector<int32_t> started_;
};

}  // namespace

Settings reader_settings() {
  return {{"isolation.level", "read_committed"}, {"enable.partition.eof", "true"},
          {"enable.auto.commit", "false"},       {"auto.offset.reset", "error"},
          {"fetch.wait.max.ms", "10"},           {"fetch.error.backoff.ms", "50"},
          {"fetch.queue.backoff.ms", "1"},       {"queued.max.messages.kbytes", "4096"},
          {"queued.min.messages", "10000"}};
}

void read_topic(Client& client, const std::string& topic, std::map<int32_t, Span> partitions, const std::string& task,
                Wait& wait, const std::function<bool(const rd_kafka_message_t&)>& visit) {
  std::erase_if(partitions, [](const auto& each) { return each.second.first >= each.second.end; });
  Fetcher fetcher(client, topic);
  for (const auto& [partition, span] : partitions) fetcher.start(partition, span.first);
  for (std::string hindrance; !partitions.empty(); client.tick(wait, task + hindrance)) {
    const auto record = fetcher.next();
    if (!record) continue;
    const bool is_end = record->err == RD_KAFKA_RESP_ERR__PARTITION_EOF;
    if (record->err != RD_KAFKA_RESP_ERR_NO_ERROR && !is_end) {
      fail_if_refused(record->err, task, rd_kafka_message_errstr(record.get()));
      throw base::Outage(fmt::format("cannot {}: {}", task, rd_kafka_message_errstr(record.get())));
    }
    const auto unread = partitions.find(record->partition);
    if (unread == partitions.end()) continue;
    if (!is_end && record->offset < unread->second.end && !visit(*record)) return;
    // An open transaction makes a partition seem to end early.
    const bool is_done = record->offset + (is_end ? 0 : 1) >= unread->second.end;
    if (is_done) partitions.erase(unread);
    hindrance.clear();
    if (is_end && !is_done) {
      hindrance = fmt::format(
          ", where a transaction is open at offset {}; if it stays open, run "
          "`kafka-transactions.sh find-hanging`",
          record->offset);
    }
  }
}

}  // namespace sinks::kafka
