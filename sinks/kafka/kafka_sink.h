#pragma once

#include <optional>

#include "sinks/kafka/checkpoint_topic.h"
#include "sinks/kafka/lease.h"
#include "sinks/kafka/producer.h"
#include "sinks/sink.h"

namespace sinks::kafka {

// Exactly once, the checkpoint is in the transaction of its messages. At least once, it follows their acknowledgements,
// and `commit` waits for its own only if the batch is empty or the attachment is new: losing it can only repeat.
class KafkaSink final : public Sink {
 public:
  explicit KafkaSink(Options options) : options_(std::move(options)), store_(options_) {}
  ~KafkaSink() override;

  std::optional<State> acquire(const std::stop_token& stop, const WaitObserver& standing_by) override;
  std::optional<State> peek(const std::stop_token& stop) override;
  void commit(const Batch& batch, const State& checkpoint, const std::stop_token& stop,
              const WaitObserver& waiting) override;
  bool stage(Batch& batch, const std::stop_token& stop, const WaitObserver& waiting) override;
  void send(const Batch& batch, const std::stop_token& stop, const WaitObserver& waiting) override;
  void probe(const std::set<std::string>& exchanges, const std::stop_token& stop) override;
  void verify_lease() override;

 private:
  Wait wait_as_holder(const std::stop_token& stop, const WaitObserver& waiting);
  void commit_in_transaction(const Batch& batch, const State& checkpoint, Wait& wait);
  void commit_in_turn(const Batch& batch, const State& checkpoint, Wait& wait);
  void retire_producer();

  Options options_;
  CheckpointTopic store_;
  std::optional<Lease> lease_;
  std::optional<Producer> producer_;  // from a successful `acquire` to the next failure
  std::optional<Producer> sender_;    // for `send`, which must not fence
};

}  // namespace sinks::kafka
