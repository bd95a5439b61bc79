#pragma once

#include <optional>

#include "sinks/driver.h"
#include "sinks/kafka/checkpoint_topic.h"
#include "sinks/kafka/membership.h"
#include "sinks/kafka/producer.h"

namespace sinks::kafka {

// Exactly once, the checkpoint is in the transaction of its messages. At least once, it follows their acknowledgements,
// and `store` waits for the head's own only if there were no messages or the attachment is new: a lost head can only
// repeat.
class KafkaSink final : public Sink {
 public:
  explicit KafkaSink(Options options) : options_(std::move(options)), store_(options_) {}
  ~KafkaSink() override;

  void acquire(const std::stop_token& stop, const WaitObserver& waiting) override;
  void verify_lease() override;

  std::vector<Refusal> admit(const Batch& batch, const std::stop_token& stop, const WaitObserver& waiting) override;
  void write(const Batch& batch, const std::stop_token& stop, const WaitObserver& waiting) override;
  bool stage(Batch& batch, const std::stop_token& stop, const WaitObserver& waiting) override;
  void send(const Batch& batch, const std::stop_token& stop, const WaitObserver& waiting) override;
  void probe(const std::set<std::string>& exchanges, const std::stop_token& stop) override;

  std::optional<State> load(const std::stop_token& stop, const WaitObserver& waiting) override;
  void accept_loss() override { store_.accept_loss(); }
  std::optional<State> peek(const std::stop_token& stop) override;
  void store(const State& state, const std::stop_token& stop, const WaitObserver& waiting) override;

 private:
  Wait wait_as_holder(const std::stop_token& stop, const WaitObserver& waiting);
  template <typename Work>
  auto as_holder(const std::stop_token& stop, const WaitObserver& waiting, const Work& work);
  void start_up(const std::function<void()>& work);
  void store_in_transaction(const State& checkpoint, Wait& wait);
  void store_in_turn(const State& checkpoint, Wait& wait);
  void store_loss(Wait& wait);
  bool shorten_timeout();
  void retire_producer();

  Options options_;
  CheckpointTopic store_;
  TransactionTimeout timeout_;
  Packing packing_;
  std::optional<Membership> lease_;
  std::optional<Producer> producer_;  // from a successful `acquire` to the next failure
  std::optional<Producer> sender_;    // for `send`, which must not fence
  bool wrote_messages_ = false;       // since the last `store`
};

}  // namespace sinks::kafka
