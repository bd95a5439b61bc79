#pragma once

#include <optional>
#include <string>

#include "sinks/batch.h"
#include "sinks/kafka/client.h"
#include "sinks/kafka/deliveries.h"
#include "sinks/kafka/topics.h"
#include "sinks/kafka/transaction_timeout.h"

namespace sinks::kafka {

// Writes messages in order. It borrows their bodies until `flush` or `commit` returns, or until it is destroyed.
// After any exception, it must be destroyed.
class Producer {
 public:
  // With a timeout it uses transactions, and tells that how long each took. Borrows it.
  Producer(const Options& options, TransactionTimeout* timeout);
  ~Producer();

  Client& client() { return client_; }
  Topics& topics() { return topics_; }

  // The batch must have been admitted by `topics()`.
  void write(const Batch& batch, Wait& wait);
  // The same, but it takes the messages. It waits for those that it took before, and leaves their buffer in `batch`.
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
  void write_to_every_partition(Message message, Wait& wait);
  void enqueue(const Message& message, int32_t partition, bool is_state, Wait& wait);
  // Returns whether all have come.
  bool await_deliveries(int most_ms, Wait& wait);
  void keep_waiting(Wait& wait);
  void verify_deliveries();
  [[noreturn]] void fail(rd_kafka_resp_err_t code, std::string_view task, std::string_view detail);
  void complete(rd_kafka_error_t* (*step)(rd_kafka_t*, int), std::string_view task, Wait& wait);

  Deliveries deliveries_;
  Batch kept_;                // the messages of the generation before the open one
  bool batches_fill_ = true;  // so that librdkafka sends them unasked
  Client client_;
  Topics topics_;
  size_t batch_size_;
  size_t narrow_bytes_ = 0;  // written, since the last flush, to topics that take less than `batch_size_`
  std::optional<Wait::Clock::time_point> waiting_since_;
  TransactionTimeout* timeout_;
  std::optional<Wait::Clock::time_point> begun_;  // of the open transaction
};

}  // namespace sinks::kafka
