#pragma once

#include <array>
#include <optional>
#include <string>
#include <thread>
#include <unordered_map>
#include <vector>

#include "sinks/batch.h"
#include "sinks/kafka/client.h"
#include "sinks/kafka/deliveries.h"
#include "sinks/kafka/packing.h"
#include "sinks/kafka/topics.h"
#include "sinks/kafka/transaction_timeout.h"

namespace sinks::kafka {

// Writes messages in order. It borrows their bodies until `flush` or `commit` returns, or until it is destroyed.
// After any exception, it must be destroyed.
class Producer {
 public:
  // With a timeout it uses transactions, and tells that how long each took. With `packing`, it counts on
  // compression to make record batches fit, and notes there if one does not. It borrows both.
  Producer(const Options& options, TransactionTimeout* timeout, Packing* packing = nullptr);
  ~Producer();

  Client& client() { return client_; }
  Topics& topics() { return topics_; }

  // The batch must have been admitted by `topics()`.
  void write(const Batch& batch, Wait& wait);
  // The same, but it takes the messages. It waits for the oldest that it still has, and leaves their buffer in `batch`.
  void write_and_keep(Batch& batch, Wait& wait);
  // Writes a copy of the key and the body to partition 0, with no headers.
  void write_state(const Message& message, Wait& wait);
  // Returns once all that was written is acknowledged.
  void flush(Wait& wait);
  // Gives what was written a moment to be acknowledged, whatever comes of it.
  void linger();

  // Ends the transactions of every earlier producer of this name, for good.
  void fence(Wait& wait);
  // Unless a transaction is open already.
  void begin();
  void commit(Wait& wait);

 private:
  // When a message of a batch is written.
  struct Turn {
    size_t index = 0;
    double share = 1;
    std::optional<int32_t> partition;  // if the order of the turns has needed it
  };

  // How a message is written.
  struct Manner {
    int32_t partition = 0;
    double share = 1;       // of its bytes that compression leaves
    bool is_state = false;  // copied, and without headers
  };

  void plan_turns(const Batch& batch);
  void write_to_every_partition(Message message, Wait& wait);
  // Flushes if the message could otherwise make a record batch too large.
  void make_room(const Topics::Topic& topic, const Message& message, const Manner& manner, Wait& wait);
  void enqueue(const Topics::Topic& topic, const Message& message, const Manner& manner, Wait& wait);
  // Returns whether all have come.
  bool await_deliveries(int most_ms, Wait& wait);
  void nudge();
  void keep_flushing();
  void keep_waiting(Wait& wait);
  void verify_deliveries();
  [[noreturn]] void fail(rd_kafka_resp_err_t code, std::string_view task, std::string_view detail);
  void complete(rd_kafka_error_t* (*step)(rd_kafka_t*, int), std::string_view task, Wait& wait);

  Deliveries deliveries_;
  std::array<Batch, Deliveries::kGenerations - 1> kept_;  // the messages of those before the open one, oldest first
  std::optional<uint64_t> nudged_at_;                     // a count of reports; empty if the next wait should nudge
  bool batches_fill_ = true;                              // so that librdkafka sends them unasked
  Packing* const packing_;  // null unless record batches may be larger than their topics take uncompressed
  Client client_;
  Topics topics_;
  size_t batch_size_;
  CompressionGauge gauge_;
  std::vector<Turn> turns_;  // of the batch that is being written
  // Since the last flush, for the topics that take less than `batch_size_`.
  std::unordered_map<const Topics::Topic*, std::vector<PartitionLoad>> loads_;
  std::array<rd_kafka_vu_t, 8> fields_{};  // of one message; kept, as clearing them costs more than filling them
  int64_t timestamp_ = 0;                  // for the messages that are being written
  std::optional<Wait::Clock::time_point> waiting_since_;
  TransactionTimeout* timeout_;
  std::optional<Wait::Clock::time_point> begun_;  // of the open transaction
  std::jthread flusher_;  // from `write_and_keep` to the next `flush`, for the partitions of a far broker
};

}  // namespace sinks::kafka
